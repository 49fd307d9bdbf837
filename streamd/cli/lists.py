"""The commands for lists of streams."""

from typing import Annotated

import typer

from streamd.cli.output import JsonOption, emit, note, say
from streamd.cli.streams import NewTags
from streamd.client import Client
from streamd.text import decode


def import_list(
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(help="M3U, or one URL a line. - is stdin.")
    ],
    tags: NewTags = None,
    as_json: JsonOption = False,
) -> None:
    """Register every stream of a list. A bad line is named, and the rest go in.

    Example: streamd import channels.m3u --tag tv
    """
    body = {"text": decode(file.read(), file.name), "tags": tags or []}
    result = Client().request("POST", "streams", "import", body=body)
    if as_json:
        emit(result)
    else:
        say(f"Added {len(result['added'])} streams.")
        for refusal in result["refused"]:
            note(f"Line {refusal['line']}: {refusal['error']}")
    if result["refused"]:
        raise typer.Exit(1)
