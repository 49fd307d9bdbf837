"""The picture that a request sends or names."""

from typing import Annotated

from fastapi import Depends, Query, Request

from streamd.records.alerts import ID_PATTERN
from streamd.records.base import Name
from streamd.teaching.picture_source import Source

PICTURE_BODY = {
    "requestBody": {
        "description": "A picture file, unless a stream, an alert or a scene is named",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _source(
    request: Request,
    stream: Annotated[
        Name | None, Query(description="What it shows now; or where the body was seen")
    ] = None,
    alert: Annotated[str | None, Query(pattern=ID_PATTERN)] = None,
    scene: Annotated[str | None, Query(description="One of history's", max_length=32)] = None,
) -> Source:
    return Source(await request.body(), stream, alert, scene)


GivenPicture = Annotated[Source, Depends(_source)]
