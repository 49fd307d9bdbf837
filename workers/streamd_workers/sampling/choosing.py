"""Which views of a picture to encode: the whole, its zones or a crop, as the budget allows."""

import copy
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from streamd.core.views import WHOLE_PICTURE, Box, view
from streamd.records.zones import Zone
from streamd_workers.packets.decoding import Pixels
from streamd_workers.sampling.cells import Patch, cells_of
from streamd_workers.sampling.cropping import Crop, Cropper, Survey
from streamd_workers.sampling.gate import Gate

Cause = Literal["stirring", "change", "age", "none"]
"""Why a picture is encoded. "stirring" is a change in a scene that was still a moment ago."""

LARGE_SIDE = 700
"""A picture gets crops if its shorter side has this many pixels."""

GIVES_WAY = 3.9
STANDS_BACK = 9.9
"""Seconds that a changed whole picture waits for its parts; or for a crop of all the change."""

STIRRING_SECONDS = 4.5
"""Two looks, since the first may catch only the edge of what is coming."""

_NEW_CROP = "/"


@dataclass(frozen=True)
class Choice:
    encoded: list[str]
    """The views to encode."""
    parts: list[str]
    """The zones and crops that count from now on."""
    cause: Cause


class Chooser:
    """A crop takes the whole picture's turn, and so costs nothing more. Only zones ask for more."""

    def __init__(self, zones: Sequence[Zone], resumed: Iterable[Box], crops: bool) -> None:
        """`resumed` are earlier crops, which go on counting until they are encoded again."""
        self.zones = zones
        self._boxes = {view(zone.place, zone.name): zone.place for zone in zones if not zone.mask}
        self._resumed = {view(box): box for box in resumed}
        self._makes_crops = crops
        self._gate, self._cropper = Gate(), Cropper()
        self._patches: dict[str, Patch] = {}
        self._wanted_since = {WHOLE_PICTURE: -math.inf}
        self._last_still = -math.inf

    @property
    def crops(self) -> list[Box]:
        return [*(crop.patch.box for crop in self._cropper.crops), *self._resumed.values()]

    def was_still(self, time: float, within: float = STIRRING_SECONDS) -> bool:
        return time - self._last_still <= within

    def copy(self) -> Self:
        """To go back to, if what is chosen next is not encoded after all."""
        other = copy.copy(self)
        other._gate, other._cropper = copy.copy(self._gate), copy.copy(self._cropper)
        other._patches, other._resumed = dict(self._patches), dict(self._resumed)
        other._wanted_since = dict(self._wanted_since)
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
        is_large = self._makes_crops and min(size) >= LARGE_SIDE
        cells = cells_of(pixels) if is_large or self._boxes or self.crops else None
        survey, parts = Survey(), []
        if cells is not None:
            survey = self._cropper.survey(cells, time, size, list(self._boxes.values()), is_large)
            parts = [name for name in self._boxes if self._has_changed(name, cells, time)]
            parts += self._resumed
        wanted = [*parts, _NEW_CROP] if survey.wanted else [*parts]
        differs, has_aged = self._gate.differs(pixels), self._gate.has_aged(time - patience)
        cause = self._cause(bool(wanted) or differs, has_aged, time)
        if differs or has_aged:
            wanted.insert(0, WHOLE_PICTURE)
        line = self._line_up(wanted, time, survey)[: None if parts else 1]
        paid = sum(itertools.takewhile(bool, itertools.islice(encodes, len(line))))
        if line and not paid:
            return None
        encoded = self._note(line[:paid], survey, pixels, cells, time)
        return Choice(encoded, [*self._boxes, *map(view, self.crops)], cause)

    def _has_changed(self, zone: str, cells: Pixels, time: float) -> bool:
        return zone not in self._patches or self._patches[zone].has_changed(cells, time)

    def _cause(self, has_changed: bool, has_aged: bool, time: float) -> Cause:
        if has_changed:
            return "stirring" if self.was_still(time) else "change"
        self._last_still = time
        return "age" if has_aged else "none"

    def _line_up(self, wanted: list[str], time: float, survey: Survey) -> list[str]:
        """The longest wanted first."""
        self._wanted_since = {name: self._wanted_since.get(name, time) for name in wanted}
        due = dict(self._wanted_since)
        if WHOLE_PICTURE in due:
            due[WHOLE_PICTURE] += STANDS_BACK if survey.holds_all else GIVES_WAY
            if survey.holds_all and due[WHOLE_PICTURE] > time:
                del due[WHOLE_PICTURE]
        return sorted(due, key=due.__getitem__)

    def _note(
        self, chosen: list[str], survey: Survey, pixels: Pixels, cells: Pixels | None, time: float
    ) -> list[str]:
        """Take the chosen as encoded, and return their views."""
        cropper, views = self._cropper, []
        before = cropper.crops
        # A moving thing whose new crop has to wait keeps its last one, or its alert would flicker.
        if _NEW_CROP in chosen or not survey.wanted:
            cropper.crops = survey.standing
        for name in chosen:
            del self._wanted_since[name]
            if name == _NEW_CROP and survey.wanted:
                cropper.add(survey.wanted)
                name = view(survey.wanted.patch.box)
            elif name in self._resumed and cells is not None:
                box = self._resumed.pop(name)
                cropper.add(Crop(Patch(box, cells, time), box))
            elif name in self._boxes and cells is not None:
                self._patches[name] = Patch(self._boxes[name], cells, time)
            views.append(name)
        if WHOLE_PICTURE in chosen:
            self._gate.remember(pixels, time)
            if cells is not None:
                cropper.see_whole(cells, survey, before)
        return views
