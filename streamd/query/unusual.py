"""The ways of asking for whatever a stream does not normally show."""

import re

from streamd.query.normalisation import plain_phrase

_ODD = re.compile(
    r"(?:(?:(?:any|some)thing|what(?:ever)?(?:'s)?)(?: that)?(?: is| looks)? )?"
    r"(?:unusual|odd|strange|abnormal|anomalous|out of the ordinary)"
    r"(?: things?| happens| happening| activity)?"
    r"|anomal(?:y|ies)"
)


def asks_for_the_unusual(term: str) -> bool:
    return not term.startswith('"') and bool(_ODD.fullmatch(plain_phrase(term)))
