"""Which streams a search, zap or rule applies to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """The named streams and those with any of the tags; with neither, every stream."""

    streams: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    skipped: frozenset[str] = frozenset()

    def covers(self, stream: str, tags: frozenset[str]) -> bool:
        if stream in self.skipped:
            return False
        if not self.streams and not self.tags:
            return True
        return stream in self.streams or not self.tags.isdisjoint(tags)


EVERYWHERE = Scope()
