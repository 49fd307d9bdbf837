"""The commands that add to the vocabulary."""

import typer

from streamd.cli.output import JsonOption, emit, say
from streamd.cli.streams import Name
from streamd.client import Client

app = typer.Typer(
    help="Your own concepts. They are named behind results, and move no score.",
    no_args_is_help=True,
)


@app.command()
def add(name: Name, as_json: JsonOption = False) -> None:
    """Add a concept to the vocabulary.

    Example: streamd concept add "combine harvester"
    """
    concept = Client().request("POST", "concepts", body={"name": name})
    emit(concept) if as_json else say(f"Added {name}.")


@app.command()
def ls(as_json: JsonOption = False) -> None:
    """List the concepts that were added.

    Example: streamd concept ls
    """
    answer = Client().request("GET", "concepts")
    emit(answer) if as_json else say("\n".join(answer["concepts"]) or "None have been added.")


@app.command()
def rm(name: Name, as_json: JsonOption = False) -> None:
    """Remove a concept that was added.

    Example: streamd concept rm "combine harvester"
    """
    Client().request("DELETE", "concepts", name)
    emit({"removed": name}) if as_json else say(f"Removed {name}.")
