"""The words of a sentence that only ask, and the verbs that say the same as a query's own.

Each table holds patterns and what takes their place. They are applied in order, in any case.
"""

import re
from collections.abc import Mapping

_TELL = r"(?:tell|alert|notify|warn|ping|text|wake|call|message|e-?mail|buzz|page|remind)"
_WHEN = r"(?:when(?:ever)?|if|once|as soon as|the (?:moment|minute|second)|every time|about|of)"

SPELLING = {
    r"\N{RIGHT SINGLE QUOTATION MARK}": "'",
    r"\b(some|any|no)(one|body)'s(?= (?:at|in|on|by|near|t?here|not|\w+ing)\b)": r"\1\2 is",
    r"\bwhat'?s\b": "what is",
    r"(?<=\w)'s (?=left|arrived|gone|been)": " has ",
}

REQUESTS = {
    r"^(?:(?:hey|hi|ok|please|pls|can you|could you),? )+": "",
    rf"^(?:(?:always|just|only|also|(?:i|we) (?:want|need) you to) )+(?={_TELL} |let )": "",
    rf"^{_TELL}(?: (?:me|us|security|the \w+))?(?: up| know)? {_WHEN} ": "",
    rf"^(?:let (?:me|us) know|(?:i|we) (?:need|want|would like|'d like) to know) {_WHEN} ": "",
    rf"^(?:(?:i|we)(?:'d| would)? (?:like|want|need)|send(?: me| us)?|give me|raise|set up) an? "
    rf"(?:alert|alarm|notification|ping|text|heads-up) (?:{_WHEN}|for) ": "",
    r"^(?:pull up|bring up|don'?t let me miss|keep an eye out for|(?:switch|go|cut) to"
    r"|keep showing me) ": "",
    # Only before a word that no noun takes: "flag on a pole" and "show jumping" are sights.
    r"^(?:flag|show|list|follow)(?: me| us| up)?(?: all(?: the)?| any|(?= (?:an?|the) )) ": "",
    r"^(?:(?:which|what|any) (?:streams?|cameras?|channels?|feeds?)(?: (?:is|are|that))?"
    r" (?:show(?:s|ing)?|has|have|sees?|with)|(?:is|are) any (?:\w+ )?showing) ": "",
    r"^show (?:me|us) ": "",
    rf",? (?:{_TELL} (?:me|us)|let (?:me|us) know)\b(?!(?: up)? {_WHEN} ).*$": "",
    r"(?:,? (?:please|pls|thanks|right now|now|at the moment|currently|so far|any ?more|yet"
    r"|anywhere|(?:on )?(?:any|either|every|all) (?:cam(?:era)?|stream|channel)s?))+$": "",
}

DIGEST = re.compile(
    r"(?:(?:tell|give) me )?(?:what(?: has| is)? happened|what did (?:i|we) miss|what did you see"
    r"|what (?:is |was |has been |is been )(?:happening|going on)|what(?: is| was)?(?: on)?"
    r"|(?:did |has )?(?:anything|much) (?:happen(?:ed|ing)?|going on)|any activity|catch me up"
    r"|(?:an? |the )?(?:summary|digest|recap|rundown)(?: of| for)?|summari[sz]e)"
    r"(?: while (?:i was|we were) (?:away|out|gone|asleep))?",
    re.IGNORECASE,
)
COUNT = re.compile(
    r"(?:(?:tell me )?how many(?P<times> times)?|count(?: the)?|(?:the )?number of) (?P<rest>.+)",
    re.IGNORECASE,
)
PAST = re.compile(
    r"(?:(?:when|what time|how long) (?:was the last time|did you last see|was|were|did|has|have)"
    r"|(?:has|have) there been|(?:did|have) you seen?|(?:was|were)(?: there)?|did|has|have)"
    r"(?: the (?:first|last))? ",
    re.IGNORECASE,
)

SHOWS = (
    r"(?:last |is )?(?:show(?:s|ed|ing|n)?|runs?|running|ran|air(?:s|ed|ing)?|ha[sd]|have|sees?"
    r"|cuts? to|goes to|(?:shots?|footage|pictures?) of)"
)
"""What a stream does, as in "CNN shows a map"."""

COMES_IN = (
    r"(?:enter(?:s|ed|ing)?|(?:pull(?:s|ed|ing)?|turn(?:s|ed|ing)?|gets?|got|getting|comes?|came"
    r"|coming|goes|went|walk(?:s|ed)?|drives?|drove) (?:into|in to|onto|through|up))"
)
GOES_OUT = r"(?:leav(?:es?|ing)|left|exit(?:s|ed|ing)?|(?:pull|back)(?:s|ed|ing)? out of)"
"""What a thing does to a stream or a zone that is named next."""

VERBS = {
    r"\b(?:came|come|comes|coming|been|stop(?:ped)?|dropp?(?:ed)?) (?:by|round|over|here)$": "",
    r" (?:(?:are|were|is|was) )?(?:last )?(?:t?here|seen|in view|on screen)$": "",
    r" (?:came|come|comes|been|go|went) to (?=the |my |our |@)": " at ",
    r" (?:(?:are|were) there|were|was|been)(?: last)?(?: seen)?\b": "",
    r" (?:last )?(?:came|come|visit(?:ed)?|pass(?:ed)?(?: by)?)$": "",
    r" (?:go|went|drove|drive) (?:by|past)$": "",
    r" at @": " @",
}
"""What a question's verb becomes, once the words that ask are gone."""


def reworded(sentence: str, table: Mapping[str, str]) -> str:
    for pattern, words in table.items():
        sentence = re.sub(pattern, words, sentence, flags=re.IGNORECASE).strip()
    return sentence
