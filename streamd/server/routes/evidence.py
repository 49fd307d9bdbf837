"""An alert's picture and clip, for whoever holds a signed link."""

from fastapi import APIRouter, Request, Response

from streamd.errors import NotFoundError
from streamd.evidence.files import NAMES
from streamd.evidence.links import Links
from streamd.server.downloads import TYPES, Downloads


def routes(links: Links, files: Downloads) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/evidence/{alert_id}/{expires}/{signature}/{file}", methods=["GET", "HEAD"])
    async def open_link(
        request: Request, alert_id: str, expires: int, signature: str, file: str
    ) -> Response:
        if not (name := next((name for name in TYPES if NAMES[name] == file), None)):
            raise NotFoundError("this link is not valid: it may have been cut short")
        links.check(alert_id, name, expires, signature)
        response = await files.send(request, alert_id, name)
        response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"  # Other sites embed it.
        return response

    return router
