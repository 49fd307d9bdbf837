"""An alert's picture and clip, for whoever holds a signed link."""

import asyncio
import re
import time
import zlib

from fastapi import APIRouter, Request, Response

from streamd.errors import NotFoundError, UnavailableError
from streamd.evidence.files import NAMES, Shown
from streamd.server.services import Given, Services

_TYPES: dict[Shown, str] = {"picture": "image/jpeg", "clip": "video/mp4"}
_DUE_SECONDS: dict[Shown, float] = {"picture": 10.0, "clip": 30.0}
_POLL_SECONDS = 0.2
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")

router = APIRouter(include_in_schema=False)


@router.api_route("/evidence/{alert_id}/{expires}/{signature}/{file}", methods=["GET", "HEAD"])
async def open_link(
    services: Given, request: Request, alert_id: str, expires: int, signature: str, file: str
) -> Response:
    if not (name := next((name for name in _TYPES if NAMES[name] == file), None)):
        raise NotFoundError("this link is not valid: it may have been cut short")
    services.links.check(alert_id, name, expires, signature)
    response = await send_file(services, request, alert_id, name)
    response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"  # Other sites embed it.
    return response


async def send_file(services: Services, request: Request, alert_id: str, name: Shown) -> Response:
    """With byte ranges, without which phones play no video."""
    data = await _read(services, alert_id, name)
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Disposition": f'inline; filename="{alert_id}-{NAMES[name]}"',
        "ETag": f'"{len(data):x}-{zlib.crc32(data[-4096:]):x}"',
    }
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    asked = _RANGE.fullmatch(request.headers.get("range", ""))
    if not asked or not any(asked.groups()):
        return Response(data, 200, headers, _TYPES[name])
    first, last = asked.groups()
    start = int(first) if first else max(len(data) - int(last), 0)
    end = min(int(last) + 1, len(data)) if first and last else len(data)
    if start >= end:
        return Response(None, 416, {"Content-Range": f"bytes */{len(data)}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(data)}"
    return Response(data[start:end], 206, headers, _TYPES[name])


async def _read(services: Services, alert_id: str, name: Shown) -> bytes:
    """A notification can be opened before its files are stored."""
    try:
        if data := await services.alert_files.read(alert_id, name):
            return data
        alert = await services.alerts.find(alert_id)
        due = alert.raised_at + _DUE_SECONDS[name] if alert and alert.kind != "down" else 0
        while 0 < due - time.time() <= 2 * _DUE_SECONDS[name]:
            await asyncio.sleep(_POLL_SECONDS)
            if data := await services.alert_files.read(alert_id, name):
                return data
    except OSError as error:
        raise UnavailableError(f"the evidence store failed: {type(error).__name__}") from None
    raise NotFoundError(f"the alert has no {name}: it has expired, or the stream gave none")
