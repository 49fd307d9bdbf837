"""The commands for concepts: those that are described, and those added to the vocabulary."""

from typing import Annotated

import typer

from streamd.cli.options import Name
from streamd.cli.output import JsonOption, report
from streamd.client import Client

app = typer.Typer(help="Your own concepts.")

Description = Annotated[
    str | None,
    typer.Argument(
        metavar="DESCRIPTION",
        help='Attributes, as in "2*striped, four legs, no horns", or arithmetic over phrases and '
        'examples, as in "like:ID - day + night".',
    ),
]


@app.command()
def add(name: Name, description: Description = None, as_json: JsonOption = False) -> None:
    """Describe a concept, so that its name stands for that in any query.

    With no description it joins the vocabulary: it is named behind results, and moves no score.

    Example: streamd concept add zebra "2*striped, four legs, horse-like"
    """
    concept = Client().request("POST", "concepts", body={"name": name, "description": description})
    report(concept, as_json, f"{'Described' if description else 'Added'} {name}.")


@app.command()
def ls(as_json: JsonOption = False) -> None:
    """List the concepts that were added, with their descriptions.

    Example: streamd concept ls
    """
    answer = Client().request("GET", "concepts")
    described = {each["name"]: f": {each['description']}" for each in answer["descriptions"]}
    lines = [name + described.get(name, "") for name in answer["concepts"]]
    report(
        answer, as_json, "\n".join(lines) or "No concepts yet. Make one with `streamd concept add`."
    )


@app.command()
def rm(name: Name, as_json: JsonOption = False) -> None:
    """Remove a concept that no rule uses.

    Example: streamd concept rm zebra
    """
    Client().request("DELETE", "concepts", name)
    report({"removed": name}, as_json, f"Removed {name}.")
