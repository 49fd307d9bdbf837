"""The commands for receivers, and the options by which a rule names them."""

from typing import Annotated, Any

import typer

from streamd.cli.output import JsonOption, clock, emit, say, table
from streamd.client import Client
from streamd.errors import InvalidError

app = typer.Typer(help="Where alerts are sent.", no_args_is_help=True)

_KINDS = ("webhook", "mqtt", "alertmanager", "apprise")
_KIND_OF_SCHEME = {"http": "webhook", "https": "webhook", "mqtt": "mqtt", "mqtts": "mqtt"}

Name = Annotated[str, typer.Argument(metavar="NAME")]
Notified = Annotated[
    list[str] | None,
    typer.Option("--notify", metavar="RECEIVER", help="A receiver's name, or a URL. Repeatable."),
]
Grouping = Annotated[
    float | None,
    typer.Option("--group", metavar="SECONDS", help="Send alerts this close together as one."),
]
Kind = Annotated[
    str | None,
    typer.Option(help=f"One of {', '.join(_KINDS)}. By default, the URL's scheme tells."),
]
Secret = Annotated[
    str | None, typer.Option(metavar="whsec_...", help="Sign a webhook with this secret.")
]
Discovery = Annotated[
    str | None, typer.Option(metavar="PREFIX", help="Home Assistant's prefix, or '' for none.")
]
GiveUp = Annotated[
    float | None,
    typer.Option("--give-up", metavar="SECONDS", help="Try a message for this long, not a day."),
]


@app.command()
def add(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL")],
    kind: Kind = None,
    secret: Secret = None,
    discovery: Discovery = None,
    give_up: GiveUp = None,
    as_json: JsonOption = False,
) -> None:
    """Add a webhook (http://), an MQTT broker (mqtt://), or any service that Apprise knows.

    Example: streamd receiver add phone ntfys://ntfy.sh/my-secret-topic
    """
    body = {"name": name, **_fields(url, kind, secret, discovery, give_up)}
    receiver = Client().request("POST", "receivers", body=body)
    emit(receiver) if as_json else say(f"Added {name}. `streamd receiver test` sends it a trial.")


@app.command()
def ls(as_json: JsonOption = False) -> None:
    """List the receivers, and how each is doing.

    Example: streamd receiver ls
    """
    answer = Client().request("GET", "receivers")
    if as_json:
        emit(answer)
        return
    rows = [
        (
            each["name"],
            *_address(each),
            ", ".join(each["rules"]),
            each["waiting"],
            clock(each["delivered_at"]),
            each["error"],
        )
        for each in answer["receivers"]
    ]
    if rows:
        table(("NAME", "KIND", "URL", "RULES", "WAITING", "DELIVERED", "ERROR"), rows)
    else:
        say("No receivers yet. Make one with `streamd receiver add NAME URL`.")
    if answer["failed"]:
        say(f"Failed deliveries: {answer['failed']:,}. `streamd delivery failed` lists them.")


@app.command()
def edit(
    name: Name,
    url: Annotated[str | None, typer.Option(help="Send here instead.")] = None,
    kind: Kind = None,
    secret: Secret = None,
    discovery: Discovery = None,
    give_up: GiveUp = None,
    as_json: JsonOption = False,
) -> None:
    """Change a receiver. What is waiting for it goes to the new address.

    Example: streamd receiver edit home --url mqtt://user:new-password@homeassistant.local
    """
    client = Client()
    if url is None and kind:
        raise InvalidError("give --url with --kind")
    if url and not kind and _kind_of(url) == "webhook":
        is_alertmanager = "alertmanager" in client.request("GET", "receivers", name)
        kind = "alertmanager" if is_alertmanager else None
    if not (change := _fields(url, kind, secret, discovery, give_up)):
        raise InvalidError("say what to change: `streamd receiver edit --help` lists the options")
    receiver = client.request("PATCH", "receivers", name, body=change)
    emit(receiver) if as_json else say(f"Changed {name}.")


@app.command()
def rm(name: Name, as_json: JsonOption = False) -> None:
    """Remove a receiver that no rule names.

    Example: streamd receiver rm phone
    """
    Client().request("DELETE", "receivers", name)
    emit({"removed": name}) if as_json else say(f"Removed {name}.")


@app.command("secret")
def print_secret(name: Name, as_json: JsonOption = False) -> None:
    """Print the secret that a webhook checks its signatures with.

    Example: streamd receiver secret my-hook
    """
    answer = Client().request("GET", "receivers", name, "secret")
    emit(answer) if as_json else say(answer["secret"])


@app.command("test")
def try_receiver(name: Name, as_json: JsonOption = False) -> None:
    """Send a trial to one receiver.

    Example: streamd receiver test phone
    """
    _report(Client().request("POST", "receivers", name, "test"), as_json)


def try_rule(name: Name, as_json: JsonOption = False) -> None:
    """Send a trial to each of a rule's receivers. No alert is raised.

    Example: streamd rule test visitor
    """
    _report(Client().request("POST", "rules", name, "test"), as_json)


def notified(given: list[str] | None) -> list[str | dict[str, str]] | None:
    """A rule's `notify`, from its --notify options."""
    if given is None:
        return None
    return [{_kind_of(each): each} if "://" in each else each for each in given if each]


def show_notify(rule: dict[str, Any]) -> str:
    shown = [each if isinstance(each, str) else _address(each)[1] for each in rule["notify"]]
    seconds = rule["group_seconds"]
    return ", ".join(shown) + (f" (grouped, {seconds:g} s)" if shown and seconds else "")


def _report(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        emit(answer)
    else:
        for each in answer["results"]:
            say(f"{each['receiver']}: {each['error'] or 'delivered'}")
    if any(each["error"] for each in answer["results"]):
        raise typer.Exit(1)


def _fields(
    url: str | None,
    kind: str | None,
    secret: str | None,
    discovery: str | None,
    give_up: float | None,
) -> dict[str, Any]:
    if kind not in (None, *_KINDS):
        raise InvalidError(f"--kind is one of {', '.join(_KINDS)}")
    given = {
        kind or _kind_of(url or ""): url,
        "secret": secret,
        "discovery": discovery,
        "give_up_seconds": give_up,
    }
    return {field: value for field, value in given.items() if value is not None}


def _kind_of(url: str) -> str:
    return _KIND_OF_SCHEME.get(url.strip().partition("://")[0].lower(), "apprise")


def _address(receiver: dict[str, Any]) -> tuple[str, str]:
    return next((kind, receiver[kind]) for kind in _KINDS if kind in receiver)
