"""`streamd mcp`."""

from typing import Annotated

import typer


def mcp(
    http: Annotated[
        int | None,
        typer.Option(metavar="PORT", min=1, max=65535, help="Serve HTTP on 127.0.0.1, not stdio."),
    ] = None,
) -> None:
    """Let an AI agent search, see pictures and manage rules, by the Model Context Protocol.

    Over stdio it has the role of STREAMD_TOKEN. Over HTTP each caller sends a token of its own.

    Example: streamd mcp
    """
    from streamd.agents import make_server

    if http:
        make_server(is_remote=True).run("streamable-http", port=http, stateless_http=True)
    else:
        make_server(is_remote=False).run()
