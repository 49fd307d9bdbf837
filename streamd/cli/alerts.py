"""The command that lists alerts."""

from typing import Annotated, Literal

import typer

from streamd.cli.output import JsonOption, clock, emit, say, table
from streamd.cli.queries import describe_alert, print_live
from streamd.client import Client
from streamd.errors import InvalidError


def alerts(
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Print them as they come.")
    ] = False,
    rule: Annotated[str | None, typer.Option(help="Only this rule's.")] = None,
    stream: Annotated[str | None, typer.Option(help="Only this stream's.")] = None,
    state: Annotated[Literal["firing", "resolved"] | None, typer.Option()] = None,
    limit: Annotated[int, typer.Option(help="How many, newest first.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """The alerts that the standing rules have raised.

    Example: streamd alerts --state firing
    """
    wanted = {"rule": rule, "stream": stream, "state": state}
    if follow:
        if any(wanted.values()):
            raise InvalidError("--follow prints every alert, and takes no filter")
        print_live({"op": "alerts"}, describe_alert, as_json)
        return
    answer = Client().request("GET", "alerts", body=None, limit=limit, **wanted)
    if as_json:
        emit(answer)
    elif not answer["alerts"]:
        say("No alerts.")
    else:
        rows = [
            (
                clock(each["started_at"]),
                clock(each["ended_at"]),
                "firing, stale" if each["stale"] else each["state"],
                *(each[field] for field in ("rule", "stream", "query")),
            )
            for each in answer["alerts"]
        ]
        table(("STARTED", "ENDED", "STATE", "RULE", "STREAM", "QUERY"), rows)
