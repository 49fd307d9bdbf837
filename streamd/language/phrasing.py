"""What one phrase asks for: it may name a zone, compare, or deny."""

import re
from collections.abc import Callable
from functools import partial

from streamd.core.formula import And, Formula, More, Not, Or, Seen
from streamd.errors import InvalidError
from streamd.language.durations import DURATION, seconds_in
from streamd.model.wording import plain_phrase

Leaf = Callable[[str], Seen]

_ZONE = re.compile(r'\s@(?:"([^"]+)"|([^\s"]+))\s*$')
_LITERAL = re.compile(r'["“”][^"“”]*["“”]')

_COMPARISON = re.compile(
    r"(?:(?P<way>more|less|fewer)\s+(?P<thing>\S.*?)|(?P<comparative>[a-z]{2,}er))(?<!other)"
    r"\s+than\s+(?P<other>\S.*?)[\s.?!]*",
    re.IGNORECASE,
)
_AGO = re.compile(rf"(?:it\s+was\s+)?({DURATION})\s+ago", re.IGNORECASE)

_NOBODY = re.compile(r"\b(?:nobody|no[ -]one)\b")
_SIGN = re.compile(r"(?:^|\b(?:an?|the) )no[ -]\w+ signs?\b")
_DENIAL = re.compile(
    r"\b(?:no|not|non|none|nothing|never|neither|nor|without|except|cannot|lacking)\b(?!-)"
    r"|n't\b|\bno-|\bw/o\b"
)
_IS_NOT = (
    r"(?:(?:that|who|which) )?(?:(?:is|are|does|do) )?(?:not|no longer|isn't|aren't|doesn't|don't)"
)
_GONE = re.compile(
    rf"(.+?) (?:{_IS_NOT} (?:visible|present|t?here|around|seen|in view|in sight)"
    r"|(?:is|are) (?:gone|missing|absent))"
)
_NONE_OF = re.compile(r"(?:no|not|neither|without|keine?n?|ohne|sans|senza|zonder) (.+)|没有(.+)")
_WITHOUT = re.compile(
    r"(.+?),?(?: (?:without|w/o|lacking|except(?: for)?|(?:and|but) not"
    r"|(?:(?:with|and|but|has|have|having|wearing) )?no(?! longer)"
    r"|ohne|sans|senza|sin|sem|zonder) |没有)(.+)"
)
_NO_SUBJECT = re.compile(r"it(?:'s| is)?|there(?:'s| is| are)?|(?:i|we|you)(?: can)?(?: see)?")
_UNCLEAR_REACH = re.compile(r",|\b(?:and|but|only|just|instead|rather|yet|while)\b")
_TRAILING = re.compile(r" (?:in it|on|at all)$")
_NOT_DOING = re.compile(rf"(.+?),? {_IS_NOT} (.+)")


def read_phrase(text: str) -> Formula:
    """Words in double quotes go to the model as they are."""
    zone = None
    if named := _ZONE.search(text):
        text, zone = text[: named.start()], named[1] or named[2]
    text = text.strip()
    leaf = partial(Seen, zone=zone)
    plain = plain_phrase(text)
    if comparison := _comparison(text, leaf):
        return comparison
    if _LITERAL.search(text) and not _denies(text):
        return leaf(text)
    return _denial(text, plain, leaf) or leaf(text)


def _comparison(text: str, leaf: Leaf) -> More | None:
    if not (found := _COMPARISON.fullmatch(text)):
        return None
    if _denies(found["thing"] or ""):
        raise _unclear(text)
    part = leaf(found["thing"] or _positive(found["comparative"].lower()))
    less = (found["way"] or "more").lower() != "more"
    if moment := _AGO.fullmatch(found["other"]):
        return More(part, less, seconds=seconds_in(moment[1]))
    return More(part, less, stream=found["other"].strip('"'))


def _positive(comparative: str) -> str:
    """ "busier" gives "busy", and "wetter" gives "wet"."""
    return re.sub(r"([bdgmnt])\1er$", r"\1", re.sub("ier$", "y", comparative)).removesuffix("er")


def _denies(text: str) -> bool:
    return bool(_DENIAL.search(_LITERAL.sub("", text).lower()))


def _denial(text: str, plain: str, leaf: Leaf) -> Formula | None:
    """The model finds the very thing that is denied, so the denial becomes a NOT."""
    phrase = _NOBODY.sub("no person", plain)
    if _SIGN.search(phrase) and len(_DENIAL.findall(phrase)) <= 1:
        return None

    def affirmed(words: str) -> Seen:
        if _DENIAL.search(words):
            raise _unclear(text)
        return leaf(words)

    def none_of(words: str) -> Not:
        *first, last = re.split(r",? (?:n?or|and no) |, no ", _TRAILING.sub("", words))
        things = [*(each for listed in first for each in listed.split(", ")), last]
        if any(map(_UNCLEAR_REACH.search, things)):
            raise _unclear(text)
        return Not(Or(tuple(map(affirmed, things))) if first else affirmed(last))

    if found := _GONE.fullmatch(phrase):
        return none_of(found[1])
    if found := _NONE_OF.fullmatch(phrase):
        return none_of(found[1] or found[2])
    if found := _WITHOUT.fullmatch(phrase):
        subject, denied = found[1], none_of(found[2])
        return denied if _NO_SUBJECT.fullmatch(subject) else And((affirmed(subject), denied))
    if found := _NOT_DOING.fullmatch(phrase):
        if _NO_SUBJECT.fullmatch(found[1]):
            return none_of(found[2].removeprefix("see ").removeprefix("any "))
        return And((affirmed(found[1]), Not(affirmed(f"{found[1]} {found[2]}"))))
    affirmed(phrase)
    return None


def _unclear(text: str) -> InvalidError:
    return InvalidError(
        f"The model cannot tell what {text!r} denies, and would find its opposite. Write it with "
        "NOT, as in: a person AND NOT a helmet. Or put it in double quotes to look for those very "
        "words."
    )
