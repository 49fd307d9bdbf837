"""The dashboard's page, and the way in to it."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from streamd.records.base import Record
from streamd.server.access import Access

STATIC = Path(str(files("streamd_dashboard"))) / "static"

router = APIRouter(include_in_schema=False)


class Session(Record):
    signed_in: bool


@router.get("/")
async def page(request: Request, token: str | None = None) -> Response:
    if token is None:
        return FileResponse(STATIC / "index.html")
    # Either way the token leaves the address bar, and with it the history and shared links.
    access: Access = request.app.state.access
    target = request.url.remove_query_params(["token", "denied"])
    if not access.is_token(token.strip()):
        return RedirectResponse(f"./?{target.include_query_params(denied=1).query}", 303)
    response = RedirectResponse(f"./?{target.query}" if target.query else "./", 303)
    access.set_cookie(response, secure=request.url.scheme == "https")
    return response


@router.get("/session")
async def session(request: Request) -> Session:
    """Open to all, so that the page can tell a visitor how to get in."""
    access: Access = request.app.state.access
    return Session(signed_in=access.has_cookie(request))
