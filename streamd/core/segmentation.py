"""Cut a stream into scenes where its embeddings change. The daemon and `eval` both drive this."""

import itertools
import statistics
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from streamd.core.regions import FULL, first_numbers
from streamd.core.sample import Encoding, Sample
from streamd.core.scenes import Scene, track_name
from streamd.core.views import is_crop, zone_of, zones_holding

LEAST_CHANGE = 0.04
MOST_CHANGE = 0.2
"""How far a picture must lie from its scene's first, as 1 - cosine, to start another: on a still
stream, and on the most restless."""

RESTLESSNESS = 1.5
STEPS = 7
"""Between those, it takes this many times the median of so many steps from look to look."""

REGION_CHANGE = 0.7
"""A small thing hardly moves the embedding. So a scene also starts when a region comes or goes that
is this far, as 1 - cosine, from all the other picture's. Regrouping alone seldom gives that."""

FAMILY_CHANGE = 0.5
"""And when the share of person, vehicle or animal in the region with most of it changes so much."""

STEADY = 0.02
"""Regions count only while the median step is below this. Where all moves, they always differ."""

LONGEST_GAP = 60.0
"""Seconds between two looks beyond which the stream counts as not watched."""

LONGEST_SCENE = 6 * 3_600.0
"""So that no picture outlives its retention by standing for the weeks after it."""

LONGEST_LEAD = 1.0
"""A change came between two looks, so a scene is dated up to this many seconds before its first."""

_COMPARED = 96  # The first numbers of a code say what a region is, and the rest vary more.
_SETTLING = 0.25  # Of a large step, so much is usual in the next: the thing was still coming in.
_CROP_STEP = 0.1  # A crop is taken of something that moves.
_CLOCK_SLACK = 5.0  # After a burst, a look may be dated a little before the last.


@dataclass(frozen=True)
class Cut:
    """A scene has begun."""

    scene: Scene
    picture: tuple[str, float]
    """The view and the time of the one that stands for it."""
    closes: Scene | None


class _Track:
    def __init__(self, first: Scene, view: str) -> None:
        self.scene, self.latest = first, first.encoding
        self._latest_began, self.picture = first.started, (view, first.started)
        self._steps = deque([_CROP_STEP if is_crop(view) else 0.0], STEPS)
        self._compared = first.encoding  # The last whose regions were compared with the scene's.

    def see(self, view: str, shown_at: float, encoding: Encoding | None) -> Cut | None:
        """An unchanged picture is judged again: what was a stir in a busy spell may have stayed."""
        scene, step = self.scene, 0.0
        now = max(shown_at, scene.ended)
        if encoding:
            step = encoding.distance(self.latest.embedding)
            self.latest, self.picture = encoding, (view, shown_at)
            self._latest_began = now - min((now - scene.ended) / 2, LONGEST_LEAD)
        median = statistics.median(self._steps)
        usual = RESTLESSNESS * max(median, _SETTLING * self._steps[-1])
        self._steps.append(step)
        latest, began = self.latest, self._latest_began
        if (
            latest.distance(scene.encoding.embedding) > min(max(usual, LEAST_CHANGE), MOST_CHANGE)
            or (median < STEADY and self._regions_have_changed())
            or began - scene.started > LONGEST_SCENE
        ):
            self.scene = replace(scene, id=scene.id + 1, started=began, ended=now, encoding=latest)
            return Cut(self.scene, self.picture, replace(scene, ended=began))
        kept = scene.encoding
        if latest.novelty > kept.novelty:
            kept = replace(kept, novelty=latest.novelty)
        self.scene = replace(scene, ended=now, encoding=kept)
        return None

    def _regions_have_changed(self) -> bool:
        is_new, self._compared = self.latest is not self._compared, self.latest
        return is_new and _regions_differ(self.latest, self.scene.encoding)


class Segmenter:
    """For one stream, while it is watched without a break. Each track has scenes of its own."""

    def __init__(self, started: float, first_id: Callable[[], int]) -> None:
        """`first_id` gives numbers that lie far apart."""
        self.started = self.ended = started
        self._first_id = first_id
        self._tracks: dict[str, _Track] = {}

    @property
    def open(self) -> list[Scene]:
        return [track.scene for track in self._tracks.values()]

    def continues_at(self, shown_at: float) -> bool:
        return -_CLOCK_SLACK <= shown_at - self.ended <= LONGEST_GAP

    def see(self, sample: Sample) -> tuple[list[Cut], list[Scene]]:
        """The scenes that have begun with this look, and those that have ended."""
        before, self._tracks = self._tracks, {}
        cuts, at, now = [], sample.shown_at, max(sample.shown_at, self.ended)
        views = sample.views
        for view, name in _track_names(views, before).items():
            if track := before.pop(name, None):
                if cut := track.see(view, at, views[view]):
                    cuts.append(cut)
            elif encoding := views[view]:
                track = _Track(Scene(self._first_id(), sample.stream, at, at, encoding, name), view)
                cuts.append(Cut(track.scene, (view, at), None))
            else:
                continue
            self._tracks[name] = track
        self.ended = now
        left = [replace(track.scene, ended=now) for track in before.values()]
        return cuts, [*(cut.closes for cut in cuts if cut.closes), *left]


def _track_names(
    views: Mapping[str, Encoding | None], tracks: Mapping[str, _Track]
) -> dict[str, str]:
    """A crop has a new box at every look, so it goes by the zones that it is in, and a number.

    It takes that of the track whose last picture is most like it, and so follows its thing.
    """
    zones = zones_holding(views)
    names = {view: track_name(zones[view], zone_of(view)) for view in views if not is_crop(view)}
    crops = list(filter(is_crop, views))
    pairs = [
        (encoding.distance(track.latest.embedding) if encoding else -1, view, name)
        for view, (name, track) in itertools.product(crops, tracks.items())
        if name.startswith(track_name(zones[view], "/"))
        and ((encoding := views[view]) or track.picture[0] == view)
    ]
    for _, view, name in sorted(pairs):
        if view not in names and name not in names.values():
            names[view] = name
    for view in crops:
        numbered = (track_name(zones[view], f"/{number}") for number in itertools.count(1))
        names.setdefault(view, next(name for name in numbered if name not in names.values()))
    return names


def _regions_differ(one: Encoding, other: Encoding) -> bool:
    if one.basis != other.basis or not one.basis:
        return one.basis != other.basis
    both = one.regions, other.regions
    codes = [first_numbers(each, _COMPARED) for each in both]
    ours, theirs = (each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-9) for each in codes)
    cosines = ours @ theirs.T
    loneliest = min(cosines.max(axis=0).min(), cosines.max(axis=1).min())
    shares = np.ptp([each["families"].max(axis=0) / FULL for each in both], axis=0)
    return bool(1 - loneliest > REGION_CHANGE or shares.max() > FAMILY_CHANGE)
