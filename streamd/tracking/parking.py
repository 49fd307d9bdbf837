"""A thing that stands still joins the background, so that others can be seen in front of it."""

from collections.abc import Sequence

import cv2
import numpy as np

from streamd.tracking.background import Background, likeness
from streamd.tracking.rectangles import Rectangle
from streamd.tracking.track import Track

PARKING_SECONDS = 5.0
"""For which a thing's pixels have hardly changed."""

MOST_PARKED = 12

_UNRECOGNISED_SECONDS = 30.0
_ALL_OVER = 0.4
_SAME_THING = 0.4  # A correlation.
_LEAST_DETAIL = 8.0  # Out of 255. With less spread than this, a place is too dark to tell.


def park(track: Track, background: Background) -> None:
    around = track.surroundings
    track.behind = background.usual[around.place].copy()
    background.paste(around, background.picture[around.place])


def park_unseen(track: Track, background: Background) -> None:
    """For one that stood there before the background began. What it hides can only be guessed."""
    hidden = np.zeros(background.picture.shape[:2], np.uint8)
    hidden[track.rectangle.place] = 1
    guess = cv2.inpaint(background.picture, hidden, 1, cv2.INPAINT_TELEA)
    track.behind = np.array(guess[track.surroundings.place], np.uint8)


def wake(track: Track, blobs: Sequence[Rectangle], background: Background) -> bool:
    """Blobs all over a parked thing are that thing, moving again. A small one is its driver."""
    if track.behind is None:
        return False
    on_it = [each for each in blobs if is_on(each, track)]
    if not on_it or track.rectangle.share_in(Rectangle.around(on_it)) < _ALL_OVER:
        return False
    background.paste(track.surroundings, track.behind)
    track.behind, track.velocity = None, 0j
    return True


def is_on(rectangle: Rectangle, track: Track) -> bool:
    return rectangle.share_in(track.rectangle.grown(0.15 * track.rectangle.size)) > 0.5


def is_recognised(track: Track, background: Background) -> bool:
    return likeness(background.picture[track.rectangle.place], track.patch) >= _SAME_THING


def has_vanished(track: Track, background: Background, time: float) -> bool:
    """For a parked thing that left unseen: behind another, or while the camera was away."""
    is_dark = background.picture[track.rectangle.place].std() < _LEAST_DETAIL
    if is_dark or is_recognised(track, background):
        track.seen_at = time
    return time - track.seen_at > _UNRECOGNISED_SECONDS


def surplus(parked: Sequence[Track]) -> list[Track]:
    """Past MOST_PARKED. Those that were never seen to travel go first, and then the oldest."""
    order = sorted(parked, key=lambda each: (len(each.path) > 1, each.first_seen))
    return order[:-MOST_PARKED]
