"""Group a view's patches into regions, by Ward's clustering of their embeddings and places."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from streamd.core.sample import Floats

PLACE_WEIGHT = 0.6
"""Patches at opposite edges are this much further apart, so that two people stay two regions."""


class Clusters(NamedTuple):
    embeddings: Floats
    """Unit rows."""
    areas: Floats
    boxes: Floats
    """Both of its largest piece, in shares of the view.

    The model keeps notes on the whole picture in scattered patches of the background. They group
    together, and would otherwise pass for a large thing.
    """


def cluster(patches: Floats, most: int) -> Clusters:
    """`patches` are the unit embeddings of a square grid, row by row."""
    side = math.isqrt(len(patches))
    places = np.indices((side, side), np.float32).reshape(2, -1).T / side
    points = np.hstack([patches, PLACE_WEIGHT * places])
    products = points @ points.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    distances = np.sqrt(squareform(squares, checks=False).clip(min=0))
    labels = fcluster(linkage(distances, "ward"), most, "maxclust")
    members = labels == np.unique(labels)[:, np.newaxis]
    sums = members.astype(np.float32) @ patches
    pieces = np.array([_largest_piece(each.reshape(side, side)) for each in members], np.float32)
    embeddings = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    pieces /= [side, side, side, side, len(patches)]
    return Clusters(embeddings, pieces[:, 4], pieces[:, :4])


def _largest_piece(mask: NDArray[np.bool_]) -> tuple[int, int, int, int, int]:
    """Its edges, and how many patches it has."""
    pieces = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    left, top, width, height, area = max(pieces, key=lambda each: each[cv2.CC_STAT_AREA])
    return left, top, left + width, top + height, area
