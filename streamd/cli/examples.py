"""The commands for pictures that a query can name."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from streamd.cli.options import Folder
from streamd.cli.output import JsonOption, clock, listing, report
from streamd.client import Client
from streamd.client.api import Json
from streamd.errors import InvalidError
from streamd.files import read_file, write_file
from streamd.images import LARGEST_PICTURE

app = typer.Typer(help="Pictures to search by. A query names one as like:ID.")

Files = Annotated[list[Path] | None, typer.Argument(metavar="FILE", help="Pictures.")]
Stream = Annotated[str | None, typer.Option(help="What this stream shows now.")]
Alert = Annotated[str | None, typer.Option(metavar="ID", help="This alert's picture.")]
Scene = Annotated[str | None, typer.Option(metavar="ID", help="This scene, from history.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="As `streamd example ls` lists it.")]


def post_pictures(
    path: list[str], files: list[Path] | None, named: dict[str, str | None], **parameters: str
) -> Iterator[Json]:
    """Each of the files, or else the stream, alert or scene that is named."""
    if bool(files) + sum(map(bool, named.values())) != 1:
        raise InvalidError("give picture files, or one of --stream, --alert and --scene")
    client = Client()
    if not files:
        yield client.request("POST", *path, body=None, **named, **parameters)
    for file in files or ():
        if not (data := read_file(file, LARGEST_PICTURE)):
            raise InvalidError(f"{file} is empty")
        try:
            yield client.request("POST", *path, body=data, **parameters)
        except InvalidError as error:
            raise InvalidError(f"{file}: {error}") from None


@app.command()
def add(
    files: Files = None,
    stream: Stream = None,
    alert: Alert = None,
    scene: Scene = None,
    as_json: JsonOption = False,
) -> None:
    """Keep pictures as examples, and print the query for more like them.

    Example: streamd search "$(streamd example add van-1.heic van-2.jpg)"
    """
    named = {"stream": stream, "alert": alert, "scene": scene}
    added = list(post_pictures(["examples"], files, named))
    query = " ".join(dict.fromkeys(each["term"] for each in added))
    report({"query": query, "examples": added}, as_json, query)


@app.command()
def ls(as_json: JsonOption = False) -> None:
    """List the examples, newest first.

    Example: streamd example ls
    """
    answer = Client().request("GET", "examples")
    rows = [(each["id"], clock(each["added_at"]), each["stream"]) for each in answer["examples"]]
    none = "No examples yet. Keep one with `streamd example add`."
    listing(answer, as_json, ("ID", "ADDED", "STREAM"), rows, none)


@app.command()
def save(
    example_id: Id,
    folder: Folder = Path(),
    as_json: JsonOption = False,
) -> None:
    """Save the picture of an example, or of an answer, as ID.jpg.

    Example: streamd example save 3fa85f6457 ~/Desktop
    """
    example_id = example_id.removeprefix("like:")
    picture = b"".join(Client().download("GET", "examples", example_id, "picture"))
    write_file(path := folder / f"{example_id}.jpg", picture)
    report({"picture": str(path)}, as_json, str(path))


@app.command()
def rm(example_id: Id, as_json: JsonOption = False) -> None:
    """Remove an example that no rule or concept uses.

    Example: streamd example rm 3fa85f6457
    """
    Client().request("DELETE", "examples", example_id.removeprefix("like:"))
    report({"removed": example_id}, as_json, f"Removed {example_id}.")
