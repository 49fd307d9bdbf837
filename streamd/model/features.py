"""The features that a picture shows a phrase, which a calibration weighs.

Each is a number for a whole view, or for each of its regions. Some of a region's are its product
with an axis among the embeddings. Once weighed, those add up to one axis, and cost one product.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamd.core.odds import chance
from streamd.core.regions import FAMILIES, FULL, QUARTER_REGIONS, Regions
from streamd.core.sample import Encodings, Floats
from streamd.model.profile import COLOUR_SCALE, Profile
from streamd.model.vocabulary import LOGIT_SCALE, Vocabulary, listing

Features = dict[str, Floats | float]
"""By the name of the weight. One that is left out is zero."""

KINDS_HEEDED = 16
BLANKS_HEEDED = 4
"""How many of a picture's strongest concepts are searched. More cost time and change nothing."""

BLANK = "blank screen"

NONSENSE_READINGS = (0.3, 0.5)
NONSENSE_PENALTY = 12.0
"""Log-odds that gibberish loses, from none at the lower reading to all at the higher."""

CROWD_PENALTY = 7.0
"""Log-odds that a crop in a mosaic loses, unless a person, a vehicle or an animal is asked for.

Where several things move and are none of those, they are leaves or moths, whose blur passes for
smoke or snow. The labelled sets hold too little of that for a fit to find it.
"""

PROBE_SCALE = 10.0
"""Brings a cosine between texts to about the spread of the other features."""

CAMERA_LIKENESS = 2.0
"""The logit at which a picture is as like a security camera's as not.

People photograph and film subjects. A camera shows its place, and seldom what is asked for.
"""

LEAST_FAMILY = 0.1
"""A region with less of it is not the person, vehicle or animal that a colour is meant for."""

_SHARES = np.log(np.arange(FULL + 1, dtype=np.float32).clip(min=1) / FULL)


@dataclass(frozen=True)
class Phrase:
    """What is known of a phrase before any picture or calibration."""

    text: str
    embedding: Floats
    breadth: float
    emptiness: float
    penalty: float
    kinds: Floats | None
    """For a broad phrase, 1 for each concept that shows it."""
    blanks: Floats | None
    """1 for each concept of a picture of nothing. None if such a picture is what is asked for."""
    families: Floats
    """How far it speaks of each of FAMILIES, from 0 to 1."""
    coverage: float
    """For a broad phrase, the share of its family's concepts that show it: 1 for "person"."""
    colour: Floats | None
    appearance: float
    """Most people in view have some hair or clothes, where few are fighting or on crutches."""
    activity: float
    """One is told by the whole scene, where a thing is told by its region."""
    vocabulary: Vocabulary
    profile: Profile | None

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
            None if blanks[vocabulary.closeness(embedding).argmax()] else blanks,
            np.array([kinds[each] for each in FAMILIES], np.float32),
            0.0 if members is None else _coverage(members),
            colour,
            profile.appearance(embedding) if profile and colour is None else 0.0,
            vocabulary.activity(embedding),
            vocabulary,
            profile,
        )

    @property
    def directions(self) -> Floats:
        """Those whose cosines to a view `view_features` takes."""
        return np.stack([self.embedding, self.vocabulary.surveillance])

    def region_axes(self) -> dict[str, Floats]:
        axes = {
            "region_likeness": LOGIT_SCALE * self.embedding,
            "region_likeness_for_activity": LOGIT_SCALE * self.activity * self.embedding,
            "region_vagueness": LOGIT_SCALE * self.vocabulary.centre,
        }
        return axes if self.colour is None else axes | {"colour": COLOUR_SCALE * self.colour}

    def view_features(self, cosines: Floats, encodings: Encodings) -> Features:
        likeness = LOGIT_SCALE * cosines[:, 0]
        camera = chance(LOGIT_SCALE * cosines[:, 1] - CAMERA_LIKENESS)
        features: Features = {
            "base": 1.0,
            "breadth": self.breadth,
            "emptiness": self.emptiness,
            "names_colour": float(self.colour is not None),
            "appearance": self.appearance,
            "likeness": likeness,
            "rivals": encodings.log_partition,
            "activity": self.activity,
            "likeness_for_activity": self.activity * likeness,
            "rivals_for_activity": self.activity * encodings.log_partition,
            "lead": chance(likeness - encodings.log_partition),
            "coverage": self.coverage,
            "crop_in_mosaic": _in_mosaic(encodings),
            "crop_for_coverage": encodings.is_crop * np.float32(self.coverage),
            "camera_for_crop": camera * encodings.is_crop,
            "camera_for_coverage": camera * self.coverage,
            "camera": camera,
            "camera_for_kinds": camera * (self.kinds is not None),
            "camera_for_colour": camera * (self.colour is not None),
            "crop": encodings.is_crop.astype(np.float32),
        }
        if self.kinds is not None:
            features["kinds"] = _share(self.kinds, encodings, KINDS_HEEDED)
        if self.blanks is not None:
            features["blank"] = _share(self.blanks, encodings, BLANKS_HEEDED)
        return features

    def crowd_penalty(self, encodings: Encodings) -> Floats:
        return _in_mosaic(encodings) * np.float32(CROWD_PENALTY * (self.families.max() < 0.5))

    def region_features(self, regions: Regions) -> Features:
        family = regions["families"][..., self.families.argmax()] * (self.families.max() / FULL)
        features: Features = {
            "region_rivals": regions["log_partition"],
            "region_echo": regions["echo"] * np.float32(PROBE_SCALE / FULL),
            "family_for_coverage": family * self.coverage,
            "region_size": _SHARES.take(regions["area"]),
            "family_of_narrow" if self.kinds is None else "family_of_broad": family,
        }
        if self.colour is not None:
            features["other_colours"] = regions["colour_partition"]
            features["colour_of_another"] = (family < LEAST_FAMILY) & (self.families.max() > 0.5)
        return features


def _in_mosaic(encodings: Encodings) -> Floats:
    is_quarter = encodings.is_crop & (encodings.regions["area"][:, QUARTER_REGIONS] == 0)
    return np.asarray(is_quarter, np.float32)


def _coverage(members: Floats) -> float:
    families = (listing().kinds[each] for each in FAMILIES)
    return max(float(members @ each / each.sum()) for each in families)


def _share(members: Floats, encodings: Encodings, heeded: int) -> Floats:
    """How much of each picture's softmax over the vocabulary falls on these concepts."""
    shares = encodings.concept_logits[:, :heeded] - encodings.log_partition[:, np.newaxis]
    np.exp(shares, out=shares)
    counted = members.take(encodings.concept_ids[:, :heeded])
    share: Floats = np.einsum("ij,ij->i", shares, counted)
    return share
