"""Which views of a picture to encode: the whole, its zones and its crops, as the budget allows."""

import copy
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from streamd.core.views import WHOLE_PICTURE, Box, view
from streamd.packets.decoder import Pixels
from streamd.records.zones import Zone
from streamd.sampling.cells import Patch, cells_of
from streamd.sampling.crops import Cropper
from streamd.sampling.gate import BLOCKS, CHANGED_BLOCKS, Gate
from streamd.sampling.motion import Motion

Cause = Literal["stirring", "change", "age", "none"]
"""Why a picture is encoded. "stirring" is a change in a scene that was still a moment ago."""

STIRRING_SECONDS = 4.5
"""Two looks, since the first may catch only the edge of what is coming."""

LARGE_CHANGE = 0.08 * BLOCKS**2
"""Then the whole picture waits for no crop: its last encoding may show someone who has gone."""

_MOSAIC = "/"


@dataclass(frozen=True)
class Choice:
    encoded: list[str]
    """The whole picture and the zones to encode, at one encode each."""
    crops: list[str]
    """The crops to encode, which share one."""
    parts: list[str]
    """The zones and crops that count from now on."""
    cause: Cause


class ViewSelector:
    """Where the budget does not pay for all that has changed, the views take turns."""

    def __init__(
        self, zones: Sequence[Zone], resumed: Sequence[Box], motion: Motion | None
    ) -> None:
        """`motion` is shown each picture first. Without one there are no crops."""
        self.zones = zones
        self._boxes = {view(zone.place, zone.name): zone.place for zone in zones if not zone.mask}
        self._gate, self._cropper = Gate(), Cropper(resumed, motion)
        self._patches: dict[str, Patch] = {}
        self._wanted_since = {WHOLE_PICTURE: -math.inf}
        self._last_still = -math.inf

    @property
    def crops(self) -> list[Box]:
        return self._cropper.boxes

    def was_still(self, time: float, within: float = STIRRING_SECONDS) -> bool:
        return time - self._last_still <= within

    def copy(self) -> Self:
        """To go back to, if what is chosen next is not encoded after all."""
        other = copy.copy(self)
        other._gate, other._cropper = copy.copy(self._gate), copy.copy(self._cropper)
        other._patches, other._wanted_since = dict(self._patches), dict(self._wanted_since)
        return other

    def choose(
        self,
        pixels: Pixels,
        time: float,
        size: tuple[int, int],
        encodes: Iterable[bool],
        patience: float = 0.0,
    ) -> Choice | None:
        """Each item taken from `encodes` spends one, if it is true. None if the first is not."""
        cells = cells_of(pixels)
        survey = self._cropper.survey(cells, time, size, list(self._boxes.values()))
        wanted = [name for name in self._boxes if self._has_changed(name, cells, time)]
        wanted += [_MOSAIC] if survey.wanted else []
        changed = self._gate.changed_blocks(pixels)
        differs, has_aged = changed >= CHANGED_BLOCKS, self._gate.has_aged(time - patience)
        cause = self._cause(bool(wanted) or differs, has_aged, time)
        wanted += [WHOLE_PICTURE] if differs or has_aged else []
        self._wanted_since = {name: self._wanted_since.get(name, time) for name in wanted}
        line = sorted(wanted, key=self._wanted_since.__getitem__)
        if changed >= LARGE_CHANGE:
            line.sort(key=lambda name: name == _MOSAIC)
        chosen = line[: sum(itertools.takewhile(bool, itertools.islice(encodes, len(line))))]
        if line and not chosen:
            return None
        for name in chosen:
            del self._wanted_since[name]
            if name in self._boxes:
                self._patches[name] = Patch(self._boxes[name], cells, time)
        if WHOLE_PICTURE in chosen:
            self._gate.remember(pixels, time)
        if _MOSAIC not in self._wanted_since:
            self._cropper.take(survey, cells)
        elif changed >= LARGE_CHANGE:
            self._cropper.drop_stale(survey)
        crops = [view(crop.patch.box) for crop in survey.wanted if _MOSAIC in chosen]
        encoded = [name for name in chosen if name != _MOSAIC]
        return Choice(encoded, crops, [*self._boxes, *map(view, self.crops)], cause)

    def _has_changed(self, zone: str, cells: Pixels, time: float) -> bool:
        return zone not in self._patches or self._patches[zone].has_changed(cells, time)

    def _cause(self, has_changed: bool, has_aged: bool, time: float) -> Cause:
        if has_changed:
            return "stirring" if self.was_still(time) else "change"
        self._last_still = time
        return "age" if has_aged else "none"
