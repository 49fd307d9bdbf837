"""Find the small things in a large picture, which the model would miss in the whole of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamd.core.views import EVERYTHING, Box
from streamd_workers.packets.decoding import Pixels
from streamd_workers.sampling.cells import (
    CELLS,
    FLAT_THING_CELLS,
    Marks,
    Patch,
    differing,
    grown,
    inside,
    marking,
    things,
)

LARGEST_THING = 0.3
SMALLEST_CROP = 0.15
"""Both in shares of the shorter side. A larger thing is plain to see in the whole picture."""

CROP_OVER_THING = 1.5
"""A crop's side over its thing's longer one."""

MOST_CROPS = 4
"""That count at once. A further one takes the place of the oldest."""

_RESTLESS = 0.3  # The share of looks at which a cell changes, if it shows a tree or a screen.
_RESTLESS_SMOOTHING = 0.03
_MOST_RESTLESS = 0.25  # Of the picture. Beyond it, what keeps changing is the picture's subject.
_NEARLY_A_CROP = 1.5
_STRIKING, _STRIKING_CELLS = 36, 4  # A thing differs this much, out of 255, in this many cells.
_VACATED = 0.05  # The share of a place that may differ from how it once was, if it is so again.


@dataclass(frozen=True)
class Crop:
    patch: Patch
    thing: Box


@dataclass(frozen=True)
class Survey:
    """What one look found."""

    standing: tuple[Crop, ...] = ()
    """The crops that still show what is there."""
    wanted: Crop | None = None
    holds_all: bool = False
    """The wanted crop shows all that has changed."""
    small: tuple[Box, ...] | None = ()
    """The small things that have no crop. None while a large one is in view."""


class Cropper:
    """Tells things from the background, which is the last whole picture without its small things.

    Its fields are replaced and never changed, so a shallow copy can bring an earlier state back.
    """

    def __init__(self) -> None:
        self.crops: tuple[Crop, ...] = ()
        self._whole: Pixels | None = None
        self._background: Pixels | None = None
        self._beneath: Pixels | None = None
        """Each cell of the background as it was before its last change, unless that was undone."""
        self._previous: Pixels | None = None
        self._left_out: tuple[Box, ...] = ()
        self._restless = np.zeros((CELLS, CELLS), np.float32)
        self._looks = 0
        self._followed: tuple[Box, ...] = ()

    def survey(
        self, cells: Pixels, time: float, size: tuple[int, int], zones: Sequence[Box], seek: bool
    ) -> Survey:
        """Without `seek`, it only checks the crops that there are."""
        standing = tuple(crop for crop in self.crops if not crop.patch.has_changed(cells, time))
        if self._background is None or self._whole is None or not seek:
            return Survey(standing)
        restless = self._learn_restless(cells)
        seen = marking(crop.patch.box for crop in standing)
        foreground = differing(cells, self._background) & ~seen
        found = things(foreground)
        small = [thing for thing in found if _extent(thing, size) <= LARGEST_THING]
        for bare in [thing for thing in small if self._is_bare(thing, cells)]:
            foreground[inside(bare, cells)] = False
            found.remove(bare)
            small.remove(bare)
        if not found:
            return Survey(standing)
        waiting = [thing for thing in small if _frame(thing, size, zones)]
        moved = marking(crop.patch.box for crop in self.crops) | differing(cells, self._whole)
        fresh = foreground & moved
        thing = _next_thing(fresh, found, waiting, size)
        holds_all = thing is not None
        if not thing and fresh.mean() <= _MOST_RESTLESS:
            waiting = [each for each in waiting if not restless[inside(each, restless)].any()]
            thing = _next_thing(fresh & ~restless, found, waiting, size)
            self._followed = (thing,) if thing else ()
        calm = [each for each in found if restless[inside(each, cells)].mean() < _RESTLESS]
        all_small = tuple(calm) if set(calm) <= set(small) else None
        if thing and (box := _frame(thing, size, zones)):
            return Survey(standing, Crop(Patch(box, cells, time), thing), holds_all, all_small)
        return Survey(standing, small=all_small)

    def add(self, crop: Crop) -> None:
        crops = (*self.crops, crop)
        dropped, self.crops = crops[:-MOST_CROPS], crops[-MOST_CROPS:]
        if dropped and self._background is not None:  # Else it would be cropped again at once.
            forgotten = grown(marking(each.thing for each in dropped))[..., np.newaxis]
            self._set_background(np.where(forgotten, crop.patch.cells, self._background))

    def see_whole(self, cells: Pixels, survey: Survey, before: Sequence[Crop]) -> None:
        """`before` are the crops of the previous look, which a large thing may be covering."""
        waiting = survey.small
        if waiting is None:
            waiting = (*(crop.thing for crop in before), *self._left_out)
        cropped = (crop.thing for crop in (survey.wanted, *self.crops) if crop)
        self._left_out = tuple(dict.fromkeys((*cropped, *waiting)))[:MOST_CROPS]
        left_out = grown(marking(self._left_out))[..., np.newaxis]
        background = cells if self._background is None else self._background
        self._whole = cells
        self._set_background(np.where(left_out, background, cells))

    def _set_background(self, cells: Pixels) -> None:
        if self._background is None or self._beneath is None:
            self._background = self._beneath = cells
            return
        changed = differing(cells, self._background)[..., np.newaxis]
        covered = differing(cells, self._beneath)[..., np.newaxis]
        earlier = np.where(changed, self._background, self._beneath)
        self._background, self._beneath = cells, np.where(covered, earlier, cells)

    def _is_bare(self, thing: Box, cells: Pixels) -> bool:
        """A shift of the light is a change too, as is the place that a thing has left."""
        assert self._background is not None and self._beneath is not None
        place = inside(thing, cells)
        if differing(cells[place], self._background[place], _STRIKING).sum() < _STRIKING_CELLS:
            return True
        return bool(differing(cells, self._beneath)[grown(marking([thing]))].mean() <= _VACATED)

    def _learn_restless(self, cells: Pixels) -> Marks:
        """As it was before this look. A thing that is being followed does not make it so."""
        restless = self._restless > _RESTLESS
        if self._previous is not None:
            changed = grown(differing(cells, self._previous)) & ~grown(marking(self._followed))
            self._looks += 1
            weight = np.float32(max(_RESTLESS_SMOOTHING, 1 / (self._looks + 3)))
            self._restless = self._restless + weight * (changed - self._restless)
        self._previous, self._followed = cells, ()
        return restless


def _next_thing(
    fresh: Marks, found: Sequence[Box], waiting: Sequence[Box], size: tuple[int, int]
) -> Box | None:
    """One small box around all that has changed; or, if nothing has, a thing that had to wait."""
    if not (changes := things(fresh)):
        return next(iter(waiting), None)
    touched = [thing for thing in found if any(map(thing.holds, changes))]
    if not touched or _extent(thing := Box.around(touched), size) > LARGEST_THING:
        return None
    elsewhere = fresh & ~marking([_square(thing, size, EVERYTHING)])
    return thing if np.count_nonzero(elsewhere) < FLAT_THING_CELLS else None


def _frame(thing: Box, size: tuple[int, int], zones: Sequence[Box]) -> Box | None:
    """A thing's crop stays in its zone. None if the zone is as good as that crop."""
    box = _square(thing, size, EVERYTHING)
    holding = [zone for zone in zones if zone.holds(thing.middle)]
    if not (zone := min(holding, key=lambda each: each.area, default=None)):
        return box
    if zone.width <= _NEARLY_A_CROP * box.width and zone.height <= _NEARLY_A_CROP * box.height:
        return None
    return _square(thing, size, zone)


def _square(thing: Box, size: tuple[int, int], within: Box) -> Box:
    side = max(SMALLEST_CROP, CROP_OVER_THING * _extent(thing, size)) * min(size)
    return thing.resized(side / size[0], side / size[1], within)


def _extent(thing: Box, size: tuple[int, int]) -> float:
    return max(thing.width * size[0], thing.height * size[1]) / min(size)
