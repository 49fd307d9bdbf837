"""The `streamd` command."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from streamd.cli import (
    alerts,
    backups,
    concepts,
    daemon,
    deliveries,
    examples,
    history,
    lists,
    maps,
    queries,
    receivers,
    rules,
    silences,
    streams,
    teaching,
    tokens,
    zones,
)
from streamd.cli.calibrate import calibrate
from streamd.cli.evaluate import evaluate
from streamd.cli.output import note, say
from streamd.cli.replay import replay
from streamd.errors import StreamdError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Run": {
        "serve": daemon.serve,
        "demo": daemon.demo,
        "worker": daemon.worker,
        "workers": daemon.workers,
        "link": daemon.link,
        "doctor": daemon.doctor,
        "backup": backups.backup,
        "restore": backups.restore,
    },
    "Streams": {
        "add": streams.add,
        "import": lists.import_list,
        "export": lists.export_list,
        "ls": streams.ls,
        "edit": streams.edit,
        "rm": streams.rm,
    },
    "Ask": {
        "search": queries.search,
        "zap": queries.zap,
        "watch": queries.watch,
        "explain": queries.explain,
        "where": zones.where,
        "alerts": alerts.alerts,
    },
    "The past": {
        "history": history.history,
        "timeline": history.timeline,
        "map": maps.draw_map,
        "backtest": history.backtest,
        "forget": history.forget,
    },
    "Recordings": {"replay": replay, "eval": evaluate, "calibrate": calibrate},
}

for panel, commands in _COMMANDS.items():
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(command)
app.add_typer(tokens.app, name="token", rich_help_panel="Run")
app.add_typer(zones.app, name="zone", rich_help_panel="Streams")
app.add_typer(rules.app, name="rule", rich_help_panel="Ask")
app.add_typer(alerts.app, name="alert", rich_help_panel="Ask")
app.add_typer(silences.app, name="silence", rich_help_panel="Ask")
app.add_typer(receivers.app, name="receiver", rich_help_panel="Ask")
app.add_typer(deliveries.app, name="delivery", rich_help_panel="Ask")
app.add_typer(concepts.app, name="concept", rich_help_panel="Ask")
app.add_typer(examples.app, name="example", rich_help_panel="Ask")
app.add_typer(teaching.app, name="teach", rich_help_panel="Ask")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"streamd {version('streamd')}")
        raise typer.Exit


@app.callback()
def _streamd(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Search, follow and get alerts from live video streams, in plain text.

    Example: streamd demo
    """


def main() -> None:
    # numpy's products here are small, and its further threads would spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="streamd")
    except StreamdError as error:
        note(f"Error: {error}")
        sys.exit(1)
