"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Text = Annotated[str, typer.Argument(metavar="TEXT", help="What to look for, in plain words.")]
Streams = Annotated[
    list[str] | None, typer.Option("--stream", help="Only this stream. May be repeated.")
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", help="Only streams with this tag. May be repeated.")
]
Lasting = Annotated[
    float, typer.Option("--for", metavar="SECONDS", help="The thing must last this long.")
]
Sensitivity = Annotated[
    Literal["low", "normal", "high"],
    typer.Option(help="High misses less, and low raises fewer false alerts."),
]

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML config.")]
DataDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where streamd keeps what it stores.")
]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.")]
