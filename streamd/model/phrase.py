"""What a phrase's embedding says of it: how broad it is, what it is about, and its colour."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamd.core.regions import FAMILIES
from streamd.core.sample import Floats
from streamd.model.profile import Profile
from streamd.model.vocabulary import Vocabulary, listing

BLANK = "blank screen"

NONSENSE_READINGS = (0.3, 0.5)
NONSENSE_PENALTY = 12.0
"""Log-odds that gibberish loses, from none at the lower reading to all at the higher."""

PROBE_SCALE = 10.0
"""Brings a cosine between texts to about the spread of the other features."""


@dataclass(frozen=True)
class Phrase:
    """What is known of a phrase before any picture or calibration."""

    text: str
    embedding: Floats
    breadth: float
    emptiness: float
    penalty: float
    """The log-odds that it loses for looking like gibberish."""
    kinds: Floats | None
    """For a broad phrase, 1 for each concept that shows it."""
    is_blank: bool
    """Whether it asks for a picture of nothing, such as a black screen."""
    families: Floats
    """How far it speaks of each of FAMILIES, from 0 to 1."""
    coverage: float
    """For a broad phrase, the share of its family's concepts that show it: 1 for "person"."""
    colour: Floats | None
    appearance: float
    """How far it says what a person wears or looks like, which is likelier than what one does."""
    activity: float
    """How far it names an activity. The whole scene shows that better than one region does."""
    vocabulary: Vocabulary
    profile: Profile | None

    @property
    def has_family(self) -> bool:
        """Whether it is about a person, a vehicle or an animal."""
        return bool(self.families.max() >= 0.5)

    @classmethod
    def of(
        cls, text: str, embedding: Floats, vocabulary: Vocabulary, profile: Profile | None
    ) -> Self:
        readings, kinds = vocabulary.probes.read(embedding), vocabulary.kinds_of(embedding)
        is_concept = text in listing().ids
        nonsense = 0.0 if is_concept else np.interp(readings.nonsense, NONSENSE_READINGS, (0, 1))
        members = listing().kinds.get(text)
        blanks = listing().kinds[BLANK]
        # "Orange" and "salmon" are things, not colours of things.
        may_be_coloured = " " in text or not is_concept
        colour = profile.colour_named(embedding) if profile and may_be_coloured else None
        return cls(
            text,
            embedding,
            PROBE_SCALE * readings.breadth,
            PROBE_SCALE * readings.emptiness,
            NONSENSE_PENALTY * float(nonsense),
            members,
            bool(blanks[vocabulary.closeness(embedding).argmax()]),
            np.array([kinds[each] for each in FAMILIES], np.float32),
            0.0 if members is None else _coverage(members),
            colour,
            profile.appearance(embedding) if profile and colour is None else 0.0,
            vocabulary.activity(embedding),
            vocabulary,
            profile,
        )


def _coverage(members: Floats) -> float:
    families = (listing().kinds[each] for each in FAMILIES)
    return max(float(members @ each / each.sum()) for each in families)
