"""Emoji as the words of their Unicode names."""

import re

import emoji

_NOT_SEEN = re.compile(r"_(?:medium-light|medium-dark|light|medium|dark)_skin_tone|_face$")


def spell_emoji(text: str) -> str:
    """ "dog face" is left as "dog": whoever types it wants the animal."""
    return emoji.replace_emoji(text, lambda _, facts: f" {_words(facts['en'])} ")


def _words(name: str) -> str:
    words = _NOT_SEEN.sub("", name.strip(":")).replace("_", " ")
    return f"{words} face" if name.endswith("ing_face:") else words
