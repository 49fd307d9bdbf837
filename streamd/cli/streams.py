"""The commands that register, list, change and remove streams."""

import os
import sys
from typing import Annotated

import typer

from streamd.cli.output import JsonOption, emit, say, table
from streamd.client import Client
from streamd.errors import InvalidError

Name = Annotated[str, typer.Argument(metavar="NAME")]
NewTags = Annotated[list[str] | None, typer.Option("--tag", help="A tag. May be repeated.")]
Username = Annotated[str | None, typer.Option(help="The camera's, if not in the URL.")]
Password = Annotated[
    str | None, typer.Option(help="The camera's, if not in the URL. - reads it from stdin.")
]
Substream = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The camera's small stream, to score in place of the main."),
]
Rotate = Annotated[
    int | None, typer.Option(metavar="DEGREES", help="Turn it clockwise: 0, 90, 180 or 270.")
]
VerifyTls = Annotated[
    bool | None,
    typer.Option("--verify-tls/--no-verify-tls", help="Check its certificate, as by default."),
]
History = Annotated[
    bool | None, typer.Option("--history/--no-history", help="Keep what it shows, as by default.")
]

_SOURCES = "RTSP, RTMP, HLS, MJPEG, a snapshot, a live service's page, /dev/videoN or a file."


def add(
    url: Annotated[str, typer.Argument(metavar="URL", help=_SOURCES)],
    name: Annotated[str | None, typer.Option(help="Default: made from the URL.")] = None,
    tags: NewTags = None,
    username: Username = None,
    password: Password = None,
    substream: Substream = None,
    rotate: Rotate = None,
    verify_tls: VerifyTls = None,
    history: History = None,
    as_json: JsonOption = False,
) -> None:
    """Register a stream. A file plays at its own pace, in a loop.

    Example: streamd add rtsp://admin:secret@192.168.1.20/stream1 --name porch --tag outside
    """
    body = _given(
        url=_absolute(url),
        name=name,
        tags=tags,
        username=username,
        password=_password(password),
        substream=_absolute(substream) if substream else None,
        rotate=rotate,
        verify_tls=verify_tls,
        history=history,
    )
    stream = Client().request("POST", "streams", body=body)
    emit(stream) if as_json else say(f"Added {stream['name']}. `streamd ls` shows its state.")


def ls(as_json: JsonOption = False) -> None:
    """List the streams, each with its state and, if it is not live, why.

    Example: streamd ls --json
    """
    client = Client()
    answer = client.request("GET", "streams")
    if as_json:
        emit(answer)
        return
    if not answer["streams"]:
        say("No streams yet. Register one with `streamd add URL`.")
        return
    rows = [
        (
            each["name"],
            f"{each['state']}, frozen" if each["frozen"] else each["state"],
            ",".join(each["tags"]),
            each["url"],
            each["reason"] or each["advice"],
        )
        for each in answer["streams"]
    ]
    table(("NAME", "STATE", "TAGS", "URL", "NOTE"), rows)
    for worker in client.request("GET", "workers")["workers"]:
        if worker["behind"]:
            say(f"Worker {worker['name']} is behind: it looks at its streams less often.")


def edit(
    name: Name,
    url: Annotated[str | None, typer.Option(help="The new address.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", help="Replaces the tags. '' clears them.")
    ] = None,
    username: Username = None,
    password: Password = None,
    substream: Substream = None,
    rotate: Rotate = None,
    verify_tls: VerifyTls = None,
    history: History = None,
    paused: Annotated[
        bool | None, typer.Option("--pause/--resume", help="Stop or start reading it.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Change a stream, or pause it. --substream '' removes its substream.

    Example: streamd edit porch --pause
    """
    change = _given(
        url=url and _absolute(url),
        tags=tags and [tag for tag in tags if tag],
        username=username,
        password=_password(password),
        substream=substream and _absolute(substream),
        rotate=rotate,
        verify_tls=verify_tls,
        history=history,
        paused=paused,
    )
    if not change:
        raise InvalidError("say what to change: `streamd edit --help` lists the options")
    stream = Client().request("PATCH", "streams", name, body=change)
    emit(stream) if as_json else say(f"Changed {name}.")


def rm(name: Name, as_json: JsonOption = False) -> None:
    """Remove a stream. Its past alerts are kept.

    Example: streamd rm porch
    """
    Client().request("DELETE", "streams", name)
    emit({"removed": name}) if as_json else say(f"Removed {name}.")


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _absolute(url: str) -> str:
    """The daemon runs in another folder. What is no file is left for it to judge."""
    path = os.path.abspath(os.path.expanduser(url))  # noqa: PTH100, PTH111 (Path's can raise)
    return path if "://" not in url and os.path.exists(path) else url  # noqa: PTH110


def _password(given: str | None) -> str | None:
    if given != "-":
        return given
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True))
    return sys.stdin.readline().rstrip("\r\n")
