"""The commands for standing rules."""

from typing import Annotated, Literal

import typer

from streamd.cli.options import Lasting, Sensitivity, Streams, Tags, Text
from streamd.cli.output import JsonOption, emit, say, table
from streamd.cli.queries import condition
from streamd.cli.streams import Name
from streamd.client import Client
from streamd.errors import InvalidError

app = typer.Typer(help="Standing alert rules, which last until removed.", no_args_is_help=True)


@app.command()
def add(
    name: Name,
    text: Text,
    streams: Streams = None,
    tags: Tags = None,
    sensitivity: Sensitivity = "normal",
    lasting: Lasting = 0,
    as_json: JsonOption = False,
) -> None:
    """Raise an alert whenever this appears.

    Example: streamd rule add visitor "a person" --stream porch --for 3
    """
    body = {"name": name, **condition(text, streams, tags, sensitivity, lasting)}
    rule = Client().request("POST", "rules", body=body)
    emit(rule) if as_json else say(f"Added {name}. `streamd alerts --follow` prints its alerts.")


@app.command()
def ls(as_json: JsonOption = False) -> None:
    """List the rules.

    Example: streamd rule ls
    """
    answer = Client().request("GET", "rules")
    if as_json:
        emit(answer)
    elif not answer["rules"]:
        say("No rules yet. Make one with `streamd rule add NAME TEXT`.")
    else:
        rows = [
            (
                rule["name"],
                rule["query"],
                ", ".join([*rule["streams"], *(f"tag {tag}" for tag in rule["tags"])])
                or "every stream",
                rule["sensitivity"],
                f"{rule['for_seconds']:g} s" if rule["for_seconds"] else "",
                "paused" if rule["paused"] else "on",
            )
            for rule in answer["rules"]
        ]
        table(("NAME", "QUERY", "WHERE", "SENSITIVITY", "FOR", "STATE"), rows)


@app.command()
def edit(
    name: Name,
    query: Annotated[str | None, typer.Option(help="What to look for instead.")] = None,
    streams: Streams = None,
    tags: Tags = None,
    sensitivity: Annotated[Literal["low", "normal", "high"] | None, typer.Option()] = None,
    lasting: Annotated[float | None, typer.Option("--for", metavar="SECONDS")] = None,
    paused: Annotated[bool | None, typer.Option("--pause/--resume")] = None,
    as_json: JsonOption = False,
) -> None:
    """Change a rule, or pause it. --stream and --tag replace its lists, and '' clears one.

    Example: streamd rule edit visitor --sensitivity high
    """
    given = {
        "query": query,
        "streams": streams and [each for each in streams if each],
        "tags": tags and [each for each in tags if each],
        "sensitivity": sensitivity,
        "for_seconds": lasting,
        "paused": paused,
    }
    if not (change := {field: value for field, value in given.items() if value is not None}):
        raise InvalidError("say what to change: `streamd rule edit --help` lists the options")
    rule = Client().request("PATCH", "rules", name, body=change)
    emit(rule) if as_json else say(f"Changed {name}.")


@app.command()
def rm(name: Name, as_json: JsonOption = False) -> None:
    """Remove a rule. Its open alerts are resolved, and all are kept.

    Example: streamd rule rm visitor
    """
    Client().request("DELETE", "rules", name)
    emit({"removed": name}) if as_json else say(f"Removed {name}.")
