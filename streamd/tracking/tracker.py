"""The life of each track in one view: it begins, is confirmed, parks, is hidden, and ends."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from streamd.core.things import HIDDEN_SECONDS, Thing
from streamd.packets.decoder import Pixels
from streamd.tracking import parking
from streamd.tracking.background import Background
from streamd.tracking.blobs import Blob, Mask
from streamd.tracking.matching import match
from streamd.tracking.rectangles import PICTURE, SIDE, Rectangle
from streamd.tracking.track import Track

MOST_MOVING = 32

_LOST, _SUDDENLY_LOST = 0.85, 0.55  # Shares of the picture that differ from the background.
_LONGEST_LOST = 1.5  # Seconds, after which the background starts afresh.
_UNSTEADY, _UNSTEADY_SECONDS = 0.25, 30.0  # The share of the time for which it is astir.
_LONGEST_STEP = 2.0  # Seconds that one picture stands for.
_SPARSE = 0.45  # Seconds between pictures, beyond which a thing may be in only one.
_RESTLESS_SECONDS = 15.0
_MISSED_SECONDS = 0.7
_STIRRING = 0.06  # Of a rectangle.
_SPECK = 14  # Pixels a side. A clock's digit is smaller, and goes nowhere.
_SAME_COLOURS = 0.4


class Tracker:
    def __init__(self, ids: Iterator[int]) -> None:
        """`ids` rise, and are never 0."""
        self.is_lost = False
        """Most of the newest picture is not the background."""
        self._ids = ids
        self._tracks: list[Track] = []
        self._resumed: Sequence[Thing] = ()
        self._background: Background | None = None
        self._time = self._last = self._began = self._matched_at = 0.0
        self._unsteadiness = self._watched = 0.0

    @property
    def is_fixed(self) -> bool:
        """False for edited video and for a camera that moves, which have no background."""
        return self._unsteadiness < _UNSTEADY

    @property
    def is_moving(self) -> bool:
        """Whether anything is, so that pictures are wanted several times a second."""
        return any(self._time - each.stirred_at < _MISSED_SECONDS for each in self._active)

    @property
    def shown(self) -> list[Track]:
        """The confirmed tracks that are in view, oldest first."""
        since = min(self._last, self._matched_at - _MISSED_SECONDS)
        return [
            each for each in self._tracks if each.id and (each.is_parked or each.seen_at > since)
        ]

    def resume(self, things: Iterable[Thing]) -> None:
        """Before the first picture: those of an earlier connection that stood still carry on."""
        self._resumed = [each for each in things if each.still_for >= _LONGEST_STEP]

    def relearn(self) -> None:
        """The next picture is the new background."""
        self._background = None

    def see(self, pixels: Pixels, time: float) -> None:
        picture = np.asarray(cv2.resize(pixels, (SIDE, SIDE), None, 0, 0, cv2.INTER_AREA), np.uint8)
        seconds, self._time = time - self._time, time
        if not (background := self._background):
            self._begin_background(picture)
            return
        before = background.differing
        background.show(picture, seconds)
        background.settle(_mask_of(each for each in self._active if _is_surely_a_thing(each)))
        blobs = background.blobs()
        is_sudden = self.is_lost or before < 0.1  # What comes close to the camera grows in steps.
        self.is_lost = background.differing > (_SUDDENLY_LOST if is_sudden else _LOST)
        self._note_steadiness(background, min(seconds, _LONGEST_STEP))
        if not self.is_fixed:
            self._tracks = []
        if not self.is_fixed or (self.is_lost and time - self._matched_at > _LONGEST_LOST):
            self._begin_background(picture)
        elif not self.is_lost:
            self._last, self._matched_at = self._matched_at, time
            self._follow(background, blobs)

    @property
    def _active(self) -> list[Track]:
        return [each for each in self._tracks if not each.is_parked]

    def _begin_background(self, picture: Pixels) -> None:
        """What stood still stays, as a part of it."""
        self._background = background = Background(picture)
        self._began = self._last = self._matched_at = time = self._time
        for thing in self._resumed:
            self._tracks.append(track := Track.of(thing, time))
            track.remember_look(background)
        self._resumed = ()
        self._tracks = [
            each for each in self._tracks if each.id and time - each.moved_at >= _LONGEST_STEP
        ]
        for track in self._tracks:
            track.patch = np.asarray(cv2.resize(track.patch, track.rectangle.shape), np.uint8)
            parking.park_unseen(track, background)

    def _note_steadiness(self, background: Background, seconds: float) -> None:
        """An average over the last half minute, or over as much as there has been."""
        self._watched = min(self._watched + seconds, _UNSTEADY_SECONDS)
        rate = seconds / min(self._watched + _UNSTEADY_SECONDS / 3, _UNSTEADY_SECONDS)
        self._unsteadiness += rate * (background.is_astir() - self._unsteadiness)

    def _follow(self, background: Background, blobs: list[Blob]) -> None:
        if self._wake(background, blobs):
            blobs = background.blobs()
        rectangles = [each.rectangle for each in blobs if not self._dismiss(background, each)]
        new, pieces = match(self._active, rectangles, background, self._time, self._last)
        self._end(pieces)
        room = MOST_MOVING - len(self._active)
        for rectangle in sorted(new, key=lambda each: -each.area)[: max(room, 0)]:
            self._tracks.append(track := Track(rectangle, self._time))
            track.remember_look(background)
            track.arrived = not background.holds_shifted(rectangle)
        for track in self._active:
            self._review(track, background)
        parked = [each for each in self._tracks if each.is_parked]
        self._end([each for each in parked if parking.has_vanished(each, background, self._time)])
        self._end(parking.surplus(parked))
        seen = (each for each in self._active if each.seen_at == self._time)
        background.learn(_mask_of(each for each in seen if self._is_held(each)))

    def _is_held(self, track: Track) -> bool:
        """The background learns what stirs for long and goes nowhere, like a tree or a screen."""
        is_young = self._time - track.first_seen < _RESTLESS_SECONDS
        return track.travelled > (0.5 if is_young else 1) or (is_young and track.arrived)

    def _wake(self, background: Background, blobs: Sequence[Blob]) -> bool:
        expected = [each.expected(self._time) for each in self._active]
        new = [each.rectangle for each in blobs if not any(map(each.rectangle.shared, expected))]
        woken = [each for each in self._tracks if parking.wake(each, new, background)]
        for track in woken:
            track.seen_at, track.stirred_at = self._last, self._time
        return bool(woken)

    def _dismiss(self, background: Background, blob: Blob) -> bool:
        """Whether it is no thing. The place that one has left becomes background at once."""
        if not background.is_empty(blob):
            return False
        if _stirs(background, blob.rectangle):
            followed = (each.expected(self._time) for each in self._active if each.id)
            return not any(each.overlap(blob.rectangle) > 0.3 for each in followed)
        around = blob.rectangle.grown(1).clipped()
        background.paste(around, background.picture[around.place])
        self._end([e for e in self._tracks if e.is_parked and e.rectangle.share_in(around) > 0.5])
        return True

    def _review(self, track: Track, background: Background) -> None:
        time, rectangle = self._time, track.rectangle
        if track.seen_at < time:
            has_left = rectangle.is_at_edge or track.expected(time).share_in(PICTURE) < 0.7
            is_hidden = track.id and track.travelled > 0.5 and not has_left
            if time - track.seen_at > (HIDDEN_SECONDS if is_hidden else _MISSED_SECONDS):
                self._end([track])
            return
        # One that moves in the very first picture is in the background, and so seems to shift.
        track.arrived |= track.first_seen - self._began < 1 and track.travelled > 0.5
        if _stirs(background, rectangle):
            track.stirred_at = time
        needed = 1 if time - self._last > _SPARSE else 2 if rectangle.size > SIDE / 6 else 3
        is_speck = max(rectangle.height, rectangle.size) < _SPECK and track.travelled < 1
        if not track.id and track.sightings >= needed and not is_speck:
            self._confirm(track)
        elif time - track.stirred_at >= parking.PARKING_SECONDS:
            track.remember_look(background)
            parking.park(track, background)
            self._end([] if track.id else [track])

    def _confirm(self, new: Track) -> None:
        """What appears inside the picture, near where a like thing was lost, is that thing."""

        def likelihood(lost: Track) -> float:
            size = max(lost.rectangle.size, new.rectangle.size)
            reach = 2 * size + abs(lost.velocity) * (new.first_seen - lost.seen_at)
            is_near = abs(new.origin.middle - lost.rectangle.middle) < reach
            return lost.resembles(new.colours) * is_near

        hidden = [each for each in self._active if each.id and each.seen_at < new.first_seen]
        lost = max(hidden, key=likelihood, default=None)
        if lost and likelihood(lost) > _SAME_COLOURS and not new.origin.is_at_edge:
            lost.move_to(new.rectangle, self._time)
            lost.velocity, lost.patch, lost.stirred_at = new.velocity, new.patch, self._time
            self._end([new])
        else:
            new.id = next(self._ids)

    def _end(self, tracks: Sequence[Track]) -> None:
        self._tracks = [each for each in self._tracks if each not in tracks]


def _is_surely_a_thing(track: Track) -> bool:
    return track.travelled > 1 and track.rectangle.area < PICTURE.area / 4


def _stirs(background: Background, rectangle: Rectangle) -> bool:
    return bool(background.stirring[rectangle.place].mean() >= _STIRRING)


def _mask_of(tracks: Iterable[Track]) -> Mask:
    mask = np.zeros((SIDE, SIDE), np.bool_)
    for track in tracks:
        mask[track.rectangle.place] = True
    return mask
