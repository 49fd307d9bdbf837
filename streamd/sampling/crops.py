"""Frame the things that move, which the model sees far better alone than in the whole picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamd.core.views import EVERYTHING, Box
from streamd.model.mosaic import QUARTERS
from streamd.packets.decoder import Pixels
from streamd.sampling.cells import Patch, differing, grown, inside, mask_of
from streamd.sampling.motion import MOVED_CELLS, Motion

LARGEST_THING = 0.8
SMALLEST_CROP = 0.15
"""Both in shares of the picture's shorter side."""

FEWEST_PIXELS = 64
"""Of a crop's side. Enlarged any further, a person is a blot that passes for anything."""

CROP_OVER_THING = 1.3
LONE_CROP_OVER_THING = 2.0
"""A crop's side over its thing's longer one. One that has an encode to itself has room for more."""

MOST_CROPS = 6
"""That count at once. A further one takes the place of the oldest."""

_NEARLY_A_CROP = 1.5
_SAME_THING = 0.8  # A correlation, which a change of light leaves as it is.


@dataclass(frozen=True)
class Crop:
    patch: Patch
    thing: Box | None
    """None for one of an earlier connection, which may have left since."""


@dataclass(frozen=True)
class Survey:
    """What one look found."""

    standing: tuple[Crop, ...] = ()
    """The crops that still show what is there."""
    wanted: tuple[Crop, ...] = ()
    """As many as one mosaic holds."""


class Cropper:
    """Its fields are replaced and never changed, so a shallow copy brings its crops back."""

    def __init__(self, resumed: Sequence[Box], motion: Motion | None) -> None:
        """`resumed` are earlier crops, which go on counting until they are encoded again."""
        self._crops: tuple[Crop, ...] = ()
        self._resumed = tuple(resumed)
        self._motion = motion
        self._settled: dict[Box, Crop] = {}
        """Things that came to rest. The background soon takes them in, so they go by sight."""
        self._cells: Pixels | None = None
        """Of the last look that left no thing waiting for its crop."""

    @property
    def boxes(self) -> list[Box]:
        return [*(crop.patch.box for crop in self._crops), *self._resumed]

    def survey(
        self, cells: Pixels, time: float, size: tuple[int, int], zones: Sequence[Box]
    ) -> Survey:
        standing = tuple(crop for crop in self._crops if not crop.patch.has_changed(cells, time))
        settled = self._settled | {crop.patch.box: crop for crop in standing if crop.thing}
        self._settled = dict(list(settled.items())[-MOST_CROPS:])
        covered = [crop.patch.box for crop in standing]
        moving = [
            each for each in self._moving(cells, covered) if _extent(each, size) <= LARGEST_THING
        ]
        back = [
            (box, crop.thing)
            for box, crop in self._settled.items()
            if box not in covered and _is_there(crop, cells)
        ]
        wanted = {box: Crop(Patch(box, cells, time), None) for box in self._resumed[:QUARTERS]}
        is_alone = len(wanted) + len(moving) + len(back) == 1
        margin = LONE_CROP_OVER_THING if is_alone else CROP_OVER_THING
        framed = [(_frame(each, margin, size, zones), each) for each in moving]
        for place, thing in [*framed, *back]:
            is_held = thing and any(each.holds(thing) for each in wanted)
            if place and len(wanted) < QUARTERS and not is_held:
                wanted[place] = Crop(Patch(place, cells, time), thing)
        return Survey(standing, tuple(wanted.values()))

    def take(self, survey: Survey, cells: Pixels) -> None:
        """The wanted crops are encoded. Until then a moving thing keeps its last one."""
        self._crops, self._cells = (*survey.standing, *survey.wanted)[-MOST_CROPS:], cells
        self._resumed = self._resumed[QUARTERS:]
        pushed_out = {crop.patch.box for crop in survey.standing} - set(self.boxes)
        self._settled = {box: each for box, each in self._settled.items() if box not in pushed_out}

    def drop_stale(self, survey: Survey) -> None:
        self._crops = survey.standing

    def _moving(self, cells: Pixels, covered: Sequence[Box]) -> list[Box]:
        found = self._motion.things(covered) if self._motion else []
        if not found or self._cells is None:
            return found
        moved = differing(cells, self._cells)
        return [each for each in found if moved[inside(each, moved)].sum() >= MOVED_CELLS]


def _is_there(crop: Crop, cells: Pixels) -> bool:
    place = grown(mask_of([crop.thing or crop.patch.box]))
    now, before = (each[place].mean(axis=1, dtype=np.float32) for each in (cells, crop.patch.cells))
    return bool(now.std() and before.std() and np.corrcoef(now, before)[0, 1] >= _SAME_THING)


def _frame(thing: Box, margin: float, size: tuple[int, int], zones: Sequence[Box]) -> Box | None:
    """A thing's crop stays in its zone. None if the zone is as good as that crop."""
    box = _square(thing, margin, size, EVERYTHING)
    holding = [zone for zone in zones if zone.holds(thing.middle)]
    if not (zone := min(holding, key=lambda each: each.area, default=None)):
        return box
    if zone.width <= _NEARLY_A_CROP * box.width and zone.height <= _NEARLY_A_CROP * box.height:
        return None
    return _square(thing, margin, size, zone)


def _square(thing: Box, margin: float, size: tuple[int, int], within: Box) -> Box:
    side = max(SMALLEST_CROP, margin * _extent(thing, size)) * min(size)
    side = min(max(side, FEWEST_PIXELS), *size)
    return thing.resized(side / size[0], side / size[1], within)


def _extent(thing: Box, size: tuple[int, int]) -> float:
    return max(thing.width * size[0], thing.height * size[1]) / min(size)
