"""The config's zones and masks, for the recordings of its streams."""

from streamd.admission import suggest_name
from streamd.records.zones import Zone
from streamd.settings import Settings


def configured_zones(settings: Settings) -> dict[str, list[Zone]]:
    """By the stem of a recording: its stream's name, or else that of the file which it plays."""
    zones: dict[str, list[Zone]] = {}
    for stream in settings.streams:
        own = [Zone(**dict(zone), origin="config") for zone in stream.zones]
        zones[stream.name or suggest_name(stream.url)] = own
        if stream.url.path:
            zones.setdefault(stream.url.path.stem, own)
    return zones
