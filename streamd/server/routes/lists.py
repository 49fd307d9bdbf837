"""Lists of streams, in and out."""

from fastapi import APIRouter
from pydantic import Field, ValidationError

from streamd.errors import ConflictError, InvalidError
from streamd.records.base import MOST_STREAMS, Record, Tags
from streamd.records.streams import NewStream
from streamd.server import playlists
from streamd.server.admission import admit, unused_name
from streamd.server.services import Given
from streamd.validation import describe

router = APIRouter(tags=["streams"])


class Playlist(Record):
    text: str = Field(description="An M3U playlist, or one URL a line")
    tags: Tags = Field([])


class Refusal(Record):
    line: int
    error: str


class Imported(Record):
    added: list[str]
    refused: list[Refusal]


@router.post("/streams/import")
async def import_streams(services: Given, playlist: Playlist) -> Imported:
    """A bad line is named, and the rest go in."""
    entries = list(playlists.entries(playlist.text))
    if not 0 < len(entries) <= MOST_STREAMS:
        raise InvalidError(f"the list must hold from 1 to {MOST_STREAMS:,} URLs")
    stored = await services.catalog.streams.all()
    names, by_url = {each.name for each in stored}, {each.url: each.name for each in stored}
    result = Imported(added=[], refused=[])
    for entry in entries:
        try:
            tags = list(dict.fromkeys([*playlist.tags, *entry.tags]))
            new = NewStream.model_validate({"name": entry.title, "url": entry.url, "tags": tags})
            stream = admit(new, services.setup.media_dirs)
            if stream.url in by_url:
                raise ConflictError(f"this is the stream '{by_url[stream.url]}' already")
            stream.name = unused_name(stream.name, names)
            await services.catalog.streams.put(stream, "new")
        except ValidationError as error:
            result.refused.append(Refusal(line=entry.line, error=describe(error.errors())))
        except (InvalidError, ConflictError) as error:
            result.refused.append(Refusal(line=entry.line, error=str(error)))
        else:
            names.add(stream.name)
            by_url[stream.url] = stream.name
            result.added.append(stream.name)
    return result
