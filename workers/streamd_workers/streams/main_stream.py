"""Keep a camera's main stream in a ring, undecoded, while its substream is scored."""

import threading
from contextlib import closing

from streamd import sources
from streamd.packets.ring import Ring
from streamd.records.streams import Stream
from streamd_workers.streams.crashes import blaming
from streamd_workers.streams.reconnect import keep_reading


class MainStream:
    def __init__(
        self, stream: Stream, stop: threading.Event, leader: sources.Bookmark | None = None
    ) -> None:
        self.ring: Ring | None = None
        self.fault: str | None = None
        self.bookmark = sources.Bookmark(leader=leader)
        self._source, self._stop = stream.shown, stop
        self.thread = threading.Thread(
            target=blaming,
            args=[stream.name, keep_reading, self._read, self._on_fault, stop],
            name=f"view {stream.name}",
            daemon=True,
        )
        self.thread.start()

    def _read(self) -> None:
        try:
            with closing(sources.live(self._source, self._stop, self.bookmark)) as packets:
                for track, packet in packets:
                    if self.ring and (track is self.ring.track or track == self.ring.track):
                        self.ring.append(packet)
                    elif packet.keyframe:
                        ring = Ring(track)
                        ring.append(packet)
                        self.ring, self.fault = ring, None
        finally:
            self.ring = None

    def _on_fault(self, reason: str) -> None:
        self.fault = reason
