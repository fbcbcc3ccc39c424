"""Whether the English-only models can read a text."""

import re
from functools import lru_cache

import py3langid

_CODE_OR_LINK = re.compile(r"https?://\S+|`[^`\s]+`|(?a:\b[a-z]\w*(?:[._/]\w+)+)")
_NO_LANGUAGE = "zxx"
# The lead in log-likelihood that another language needs. A name, a number or a line of code gives no language a clear
# one. Of 34,001 sentences from English handbooks, runbooks and articles, 10 pass it.
_CLEAR_LEAD = 25


@lru_cache(maxsize=10_000)
def is_english(text: str) -> bool:
    scores = dict(py3langid.rank(_CODE_OR_LINK.sub(" ", text)))
    del scores[_NO_LANGUAGE]
    return bool(max(scores.values()) - scores["en"] <= _CLEAR_LEAD)
