"""Read a whole sentence: what it asks, about which streams and zones, and about when.

Each step takes its words out of the sentence. What remains is a query, for `grammar`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from streamd.errors import InvalidError
from streamd.numerals import with_digits
from streamd.query.grammar import LONGEST_QUERY, has_operator
from streamd.query.negation import QUOTED
from streamd.query.stream_names import loose
from streamd.query.subjects import MOVERS, kinds_of
from streamd.times import WHEN

Asks = Literal["match", "count", "digest"]


@dataclass(frozen=True)
class Question:
    query: str
    """Empty for a digest."""
    asks: Asks = "match"
    streams: tuple[str, ...] = ()
    when: str | None = None
    """The words for its period, which `times.read_when` reads."""
    is_past: bool = False
    """It is in the past tense, or has a period."""


# Not after an article, where it describes a thing: "a Sunday market", "the Today show".
_WHEN = re.compile(rf",? ?(?<![\w:@-])(?<!\ba )(?<!\bthe )(?:{WHEN})(?![\w'-]),?", re.IGNORECASE)
_NOW = re.compile(r",? (?:right now|now|at the moment|currently|so far)(?=\W*$)", re.IGNORECASE)

_DIGEST = re.compile(
    r"(?:(?:show|tell|give) me )?(?:what(?:'s| has)? happened|what did (?:i miss|you see)"
    r"|what(?:'s| has) been (?:happening|going on)|(?:did )?anything happen(?:ed)?"
    r"|(?:an? |the )?(?:summary|digest|recap)(?: of| for)?)(?: while i was (?:away|out|gone))?",
    re.IGNORECASE,
)
_COUNT = re.compile(
    r"(?:(?:tell me )?how many(?P<times> times)?|count(?: the)?|(?:the )?number of) (?P<rest>.+)",
    re.IGNORECASE,
)
_PAST_LEAD = re.compile(
    r"(?:when (?:was the last time|did you last see|was|were|did)|(?:has|have) there been"
    r"|(?:did|have) you seen?|(?:was|were)(?: there)?|did|has|have) ",
    re.IGNORECASE,
)
_STREAMS_LEAD = re.compile(
    r"(?:(?:which|what|any) (?:streams?|cameras?|channels?|feeds?)(?: (?:is|are|that))?"
    r" (?:show(?:s|ing)?|has|have|sees?|with)|(?:is|are) any (?:\w+ )?showing"
    r"|(?:switch|go|cut) to|keep showing me|follow|(?:wake|call|message|email) me(?: up)?"
    r" (?:when|if)) ",
    re.IGNORECASE,
)
_VERBS = {
    r"\b(?:came|come|comes|coming|been|stop(?:ped)?|dropp?(?:ed)?) (?:by|round|over|here)$": "",
    r" (?:(?:are|were|is|was) )?(?:last )?(?:t?here|seen|around|in view)$": "",
    r" (?:came|come|been|go|went) to (?=the |my |our |@)": " at ",
    r" (?:(?:are|were) there|were|was|been)(?: last)?(?: seen)?\b": "",
    r" (?:last )?(?:came|come|visit(?:ed)?|pass(?:ed)?(?: by)?)$": "",
    r" (?:go|went|drove|drive) (?:by|past)$": "",
}
"""What a question's verb becomes, once the words that ask are gone."""

_PLACE = re.compile(
    r"(?<!than)(?: (?:is|are))? (?P<way>at|in|on|by|near|inside|into|to|from)(?: (?:the|my|our))?"
    r"(?: (?:camera|stream|channel|zone))?(?= )",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(r"(?: (?:camera|cam|stream|channel|feed|zone))?(?!['\w-])", re.IGNORECASE)
_AFTER_PLACE = re.compile(
    r",| @| (?:at|in|on|to|into|for|with|without|and|or|who|that|longer|more|\w+ing|[A-Z]+)\b"
)
_LONGEST_NAME_WORDS = 6


def read_question(
    text: str,
    streams: Callable[[], Iterable[str]],
    zones: Callable[[tuple[str, ...]], Iterable[str]],
) -> Question:
    """The callables give names, and are called only for a sentence that names a place.

    `zones` takes the streams that the sentence names, which may be none.
    """
    if len(text) > LONGEST_QUERY:
        return Question(text)  # The grammar refuses it.
    quotes = re.findall(QUOTED, text)
    sentence = re.sub(QUOTED, "\N{OBJECT REPLACEMENT CHARACTER}", " ".join(text.split()))
    plain = Question(sentence.rstrip("?!. "))
    found = _take_time(plain)
    if not has_operator(text):
        found = _take_streams(found, streams)
    found = _take_lead(_take_zones(found, zones))
    if found == plain:
        return Question(text)
    for quote in quotes:
        query = found.query.replace("\N{OBJECT REPLACEMENT CHARACTER}", quote, 1)
        found = replace(found, query=query)
    return found


def _take_time(question: Question) -> Question:
    sentence = with_digits(question.query)
    if re.search(r"\bthan\b(?! (?:\d|\w+ (?:people|\w+s)\b))|than \S+ \w+ ago", sentence):
        return question  # "Busier than yesterday" compares.
    match list(_WHEN.finditer(sentence)):
        case []:
            return replace(question, query=_NOW.sub("", question.query))
        case [found]:
            rest = f"{sentence[: found.start()]} {sentence[found.end() :].strip()}".strip()
            return replace(question, query=rest, when=found[0].lower().strip(", "), is_past=True)
    raise InvalidError("The query names several times. Give one, such as 'yesterday after 18:00'.")


def _take_streams(question: Question, streams: Callable[[], Iterable[str]]) -> Question:
    named: list[str] = []

    def take(way: str, stream: str) -> str | None:
        if way == "to" and not re.search(r"\b(?:came|come|comes|been)\b", question.query):
            return None
        named.append(stream)
        return ""

    rest = _with_names(question.query, streams, take)
    return replace(question, query=rest, streams=tuple(dict.fromkeys(named)))


def _take_zones(question: Question, zones: Callable[[tuple[str, ...]], Iterable[str]]) -> Question:
    def mark(way: str, zone: str) -> str:
        name = f'@"{zone}"' if " " in zone else f"@{zone}"
        return f" {way} {name}" if way in ("from", "to", "into") else f" {name}"

    rest = _with_names(question.query, lambda: zones(question.streams), mark)
    # A phrase has one zone, or a way between two. With more, its places stay words.
    is_readable = has_operator(rest) or rest.count("@") <= 1 or " from @" in rest
    return replace(question, query=rest) if is_readable else question


def _with_names(
    sentence: str, names: Callable[[], Iterable[str]], change: Callable[[str, str], str | None]
) -> str:
    """Replace each "in the NAME" with what `change` gives for its first word and its name."""
    places = list(_PLACE.finditer(sentence))
    known = {loose(each): each for each in names()} if places else {}
    for place in reversed(places):
        rest = sentence[place.end() :]
        ends = [each.end() for each in re.finditer(r"[^\s,]+", rest)][:_LONGEST_NAME_WORDS]
        end = next((each for each in reversed(ends) if loose(rest[:each]) in known), None)
        if end is None or not (after := _AFTER_NAME.match(rest, end)):
            continue
        if not _ends_name(rest := rest[after.end() :]):
            continue
        name = known[loose(sentence[place.end() :][:end])]
        if (words := change(place["way"].lower(), name)) is not None:
            sentence = sentence[: place.start()] + words + rest
    return sentence


def _ends_name(rest: str) -> bool:
    """In "on the garden wall", a stream named "garden" is only half of the place."""
    return not rest or bool(_AFTER_PLACE.match(rest))


def _take_lead(question: Question) -> Question:
    sentence = question.query
    if _DIGEST.fullmatch(sentence) or (not sentence and question.when):
        return replace(question, query="", asks="digest", is_past=True)
    if found := _COUNT.fullmatch(sentence):
        is_past = bool(found["times"] or re.search(r"\b(?:were|came|did|went)\b", sentence))
        question = replace(question, asks="count", is_past=question.is_past or is_past)
        sentence = re.sub(r"^(?:did|was|were|has|have) | (?:did|do|can) you see", "", found["rest"])
        sentence = re.sub(r" (?:are|is)(?: there)?(?= |$)", "", sentence)
    elif found := _PAST_LEAD.match(sentence):
        question, sentence = replace(question, is_past=True), sentence[found.end() :]
    elif found := _STREAMS_LEAD.match(sentence):
        sentence = sentence[found.end() :]
    if question.is_past or question.asks == "count" or question.streams:
        for verb, words in _VERBS.items():
            sentence = re.sub(verb, words, sentence).strip()
        if found := re.fullmatch("(.+) (?:left|leave)", sentence):  # Or "a parcel left".
            sentence = found[1] + " leaves" * bool(kinds_of(found[1]) & MOVERS)
    return replace(question, query=sentence.replace(" at @", " @"))
