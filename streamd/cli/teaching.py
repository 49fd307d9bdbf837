"""The commands that teach a rule."""

from pathlib import Path
from typing import Annotated

import typer

from streamd.cli.backups import Overwrite
from streamd.cli.examples import Alert, Files, Scene, Stream, post_pictures
from streamd.cli.output import JsonOption, clock, emit, listing, report, say, table
from streamd.client import Client
from streamd.client.api import Json
from streamd.errors import InvalidError, NotFoundError
from streamd.files import check_replaceable, write_file

app = typer.Typer(help="Make a rule better, by saying where it is right.")

Rule = Annotated[str, typer.Argument(metavar="RULE", help="The rule's name.")]


@app.command()
def right(
    rule: Rule,
    files: Files = None,
    stream: Stream = None,
    alert: Alert = None,
    scene: Scene = None,
    as_json: JsonOption = False,
) -> None:
    """Say that an alert was right, or that a picture shows the rule's query.

    Example: streamd teach right parcels --stream porch
    """
    _answer(rule, "right", files, {"stream": stream, "alert": alert, "scene": scene}, as_json)


@app.command()
def wrong(
    rule: Rule,
    files: Files = None,
    stream: Stream = None,
    alert: Alert = None,
    scene: Scene = None,
    as_json: JsonOption = False,
) -> None:
    """Say that an alert was wrong, or that a picture does not show the rule's query.

    Example: streamd teach wrong parcels --alert 065f1c2a9b3d40a1b2c3
    """
    _answer(rule, "wrong", files, {"stream": stream, "alert": alert, "scene": scene}, as_json)


@app.command()
def ask(
    rule: Rule,
    limit: Annotated[int, typer.Option(help="How many pictures.")] = 5,
    skip: Annotated[
        list[str] | None, typer.Option(help="Not this scene, alert or stream. May be repeated.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the pictures.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the pictures whose answers would help the rule most.

    Example: streamd teach ask parcels --save questions
    """
    client, rows = Client(), []
    answer = client.request("GET", "rules", rule, "questions", limit=limit, skip=skip)
    for place, each in enumerate(answer["questions"], 1):
        kind = next(name for name in ("scene", "alert", "stream") if each[name])
        if save:
            each["picture"] = _save(client, kind, each[kind], save / f"question-{place}")
        facts = each["stream"], clock(each["at"]), f"{each['score']:.2f}"
        rows.append((*facts, f"--{kind} {each[kind]}", each.get("picture")))
    if as_json:
        emit(answer)
    elif rows:
        say(f'Does each show "{answer["query"]}"? Say so with `streamd teach right` or `wrong`.')
        table(("STREAM", "SEEN", "SCORE", "ANSWER WITH", "PICTURE" if save else ""), rows)
    else:
        say("There is nothing to ask for now.")


@app.command()
def ls(rule: Rule, as_json: JsonOption = False) -> None:
    """List a rule's answers, newest first.

    Example: streamd teach ls parcels
    """
    answer = Client().request("GET", "rules", rule, "answers")
    rows = [
        (each["id"], clock(each["added_at"]), each["verdict"], each["stream"], _note(each))
        for each in answer["answers"]
    ]
    none = "No answers yet. `streamd teach ask` finds pictures to answer."
    listing(answer, as_json, ("ID", "GIVEN", "VERDICT", "STREAM", ""), rows, none)


@app.command()
def undo(
    rule: Rule,
    answer_id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All of its answers.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Take back an answer: the last, unless one is named.

    Example: streamd teach undo parcels
    """
    client = Client()
    if everything and answer_id:
        raise InvalidError("give an answer's id or --all, not both")
    if not (everything or answer_id):
        if not (answers := client.request("GET", "rules", rule, "answers")["answers"]):
            raise NotFoundError(f"the rule '{rule}' has no answers")
        answer_id = answers[0]["id"]
    client.request("DELETE", "rules", rule, "answers", *filter(None, [answer_id]))
    undone = answer_id or "all"
    report({"undone": undone}, as_json, f"Took back {undone}.")


@app.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    overwrite: Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write the descriptions, examples and answers, for the --lessons of replay and eval.

    Example: streamd teach export lessons.json
    """
    check_replaceable(file, overwrite, own_mark=b'","descriptions":[')
    write_file(file, b"".join(Client().download("GET", "lessons")), overwrite=True)
    report({"lessons": str(file)}, as_json, f"The lessons are in {file}")


def _answer(
    rule: str, verdict: str, files: list[Path] | None, named: dict[str, str | None], as_json: bool
) -> None:
    given = []
    for each in post_pictures(["rules", rule, "answers"], files, named, verdict=verdict):
        given.append(each)
        if not as_json:
            say(f"Taught {rule}: {each['id']} is {verdict}.")
    if as_json:
        emit({"answers": given})


def _save(client: Client, kind: str, name: str, path: Path) -> str | None:
    """Save a question's picture, and return its path; None if the picture has been deleted."""
    place = {
        "scene": ("history", "scenes", name, "thumbnail"),
        "alert": ("alerts", name, "picture"),
        "stream": ("streams", name, "still"),
    }[kind]
    if not (picture := b"".join(client.download("GET", *place))):
        return None
    path = path.with_suffix(".webp" if picture.startswith(b"RIFF") else ".jpg")
    write_file(path, picture)
    return str(path)


def _note(answer: Json) -> str:
    return "" if answer["counts"] else f'does not count: it is about "{answer["query"]}"'
