"""Rewrite phrases that the model misreads: "a worker without a helmet", "someone at the door"."""

import re
from dataclasses import replace

from streamd.core.formula import And, Formula, Not, Or, Seen
from streamd.query.normalisation import plain_phrase
from streamd.query.subjects import MOVERS, kinds_of
from streamd.query.unusual import asks_for_the_unusual

_APART = MOVERS | {"fire", "smoke", "snow", "rain", "flood", "tree", "furniture", "building"}
"""Kinds of thing that stand beside a subject, which does not have or wear them."""

_THE = r"(?:(?:the|my|our|your|this) )?"
_DOOR = (
    rf"(?:at|on|by|outside|(?:comes?|coming) to) {_THE}(?:(?:front|back|side) )?"
    r"(?:door|door ?step|porch)"
)
_PREMISES = (
    r"\w*room|kitchen|hall|hallway|corridor|lobby|reception|entrance|stairwell|office|shop|store"
    r"|lab|workshop|factory|warehouse|garage|basement|attic|shed|barn|elevator|house|building"
    r"|\w*yard|garden|lawn|patio|terrace|balcony|driveway|parking lot|car park"
)
_PUBLIC = r"restaurant|gym|library|street|road|sidewalk|park|platform|playground|field|beach"
_WHICH = r"(?:(?!in |on |at |by |near )\w+ )?"
_AREA = rf"(?:in|inside|on|at) {_THE}{_WHICH}(?:{_PREMISES}|{_PUBLIC})"
_OWN_AREA = rf"(?:in|inside|on|at) (?:the|my|our|your|this) {_WHICH}(?:{_PREMISES})"
_BEING = r"(?:'s| is| are| left| standing| waiting| knocking)*"
_OWN_PLACE = re.compile(rf"(.+?){_BEING} (?:{_DOOR}|{_OWN_AREA})")
"""Narrower than _IN_VIEW: "in a kitchen" or "on the beach" may choose among many streams."""
_IN_VIEW = re.compile(rf"(.+?){_BEING} (?:{_DOOR}|{_AREA})")

_ANYBODY = re.compile(r"person|(?:visitor|guest|caller|stranger)s?")
_DANGLING = re.compile(r"(?: (?:who|that|which|is|are))+$")
LITERAL = re.compile(r'["“”]|\b(?:like|taught):', re.IGNORECASE)


def interpret(phrase: Formula) -> Formula:
    """Takes the formula of one phrase, so it never reaches across an upper-case operator."""
    match phrase:
        case Seen():
            return _without_place(phrase, _OWN_PLACE)
        case Not(denied):
            return _none_of(denied.parts if isinstance(denied, Or) else (denied,))
        case And((Seen() as subject, Not(denied))):
            return _lacking(subject, denied.parts if isinstance(denied, Or) else (denied,))
    return phrase


def _without_place(leaf: Seen, place: re.Pattern[str]) -> Seen:
    """Drop the camera's own place, as in "at the door" or "in the lobby".

    The model would look for it too, and miss the person where it does not recognise it.
    """
    found = not LITERAL.search(leaf.term) and place.fullmatch(plain_phrase(leaf.term))
    if not found or "person" not in kinds_of(found[1]):
        return leaf
    who = plain_phrase(found[1])
    return replace(leaf, subject=Seen("a person" if _ANYBODY.fullmatch(who) else who))


def _none_of(things: tuple[Formula, ...]) -> Not:
    parts = [_without_place(each, _IN_VIEW) if isinstance(each, Seen) else each for each in things]
    return Not(Or(tuple(parts)) if parts[1:] else parts[0])


def _lacking(subject: Seen, denied: tuple[Formula, ...]) -> Formula:
    own = [each for each in denied if isinstance(each, Seen) and _is_own(each.term, subject.term)]
    if not own:
        return And((interpret(subject), _none_of(denied)))
    name = _DANGLING.sub("", subject.term)
    rest = [each.term.removeprefix(f"{subject.term} ") for each in own]
    term = f"{name} {'without' if rest[0] == own[0].term else 'not'} {' or '.join(rest)}"
    lacks = tuple(_lack(each.term, subject.term) for each in own)
    leaf = Seen(term, subject.zone, _without_place(Seen(name), _OWN_PLACE), lacks)
    others = tuple(each for each in denied if each not in own)
    return And((leaf, _none_of(others))) if others else leaf


def _lack(denied: str, subject: str) -> str:
    """In "a person without a mask at the door", the door is the person's place."""
    found = "person" in kinds_of(subject) and _OWN_PLACE.fullmatch(denied)
    return found[1] if found and found[1] != subject else denied


def _is_own(denied: str, subject: str) -> bool:
    """Whether the subject would have, wear or do this."""
    if "taught:" in subject + denied or not kinds_of(subject) & MOVERS:
        return False
    is_done = denied.startswith(f"{subject} ")
    return is_done or not (kinds_of(denied) & _APART or asks_for_the_unusual(denied))
