"""What a worker reports about one look at one stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from streamd.core.views import WHOLE_PICTURE

Floats = NDArray[np.float32]

TICK = 0.5
"""Seconds in the unit that memories count in."""

STRONGEST_CONCEPTS = 32
"""How many of the shipped vocabulary's concepts an encoding keeps."""


@dataclass(frozen=True, slots=True)
class Encoding:
    """All that is kept of a picture: enough to score any later query without it."""

    embedding: Floats
    """Unit length."""
    log_partition: float
    """Log-sum-exp of the picture's logits over the shipped vocabulary."""
    concept_ids: NDArray[np.int32]
    """The strongest concepts of the shipped vocabulary, strongest first."""
    concept_logits: Floats
    novelty: float = 0.0
    """How unlike its stream's usual pictures this one is."""


@dataclass(frozen=True, slots=True)
class Encodings:
    """Many encodings, field by field, one row each."""

    embedding: Floats
    log_partition: Floats
    concept_ids: NDArray[np.int32]
    concept_logits: Floats
    novelty: Floats

    @classmethod
    def stack(cls, encodings: Sequence[Encoding]) -> Self:
        return cls(
            np.stack([each.embedding for each in encodings]),
            np.array([each.log_partition for each in encodings], np.float32),
            np.stack([each.concept_ids for each in encodings]),
            np.stack([each.concept_logits for each in encodings]),
            np.array([each.novelty for each in encodings], np.float32),
        )

    def row(self, index: int) -> Encoding:
        return Encoding(
            self.embedding[index],
            float(self.log_partition[index]),
            self.concept_ids[index],
            self.concept_logits[index],
            float(self.novelty[index]),
        )


@dataclass(frozen=True)
class Past:
    """Whole pictures that streams showed, one a row, each stream's oldest first."""

    streams: Sequence[str]
    began: Sequence[float]
    ended: Sequence[float]
    """Like `began`, in seconds before the stream's newest sample."""
    encodings: Encodings


Light = Literal["colour", "grey", "dark"]


@dataclass(frozen=True, slots=True)
class Sample:
    stream: str
    time: float
    """When the picture was shown, on the stream's own clock, which only runs forward."""
    shown_at: float
    """The same moment as a Unix time. It is for people to read: no timer depends on it."""
    encoding: Encoding | None
    """The whole picture's. None when its last encoding still stands."""
    parts: Mapping[str, Encoding | None] = field(default_factory=dict)
    """The same for every zone and crop that counts now, by view. Any other has stopped."""
    light: Light = "colour"

    @property
    def views(self) -> dict[str, Encoding | None]:
        return dict(self.parts, **{WHOLE_PICTURE: self.encoding})

    @property
    def encodes(self) -> int:
        """How many of its views are newly encoded. 0 says that nothing has changed."""
        return sum(each is not None for each in self.views.values())

    def in_force(self, before: Mapping[str, Encoding]) -> dict[str, Encoding]:
        """Each view's encoding, given those that were in force before this sample."""
        found = {name: each or before.get(name) for name, each in self.views.items()}
        return {name: each for name, each in found.items() if each}
