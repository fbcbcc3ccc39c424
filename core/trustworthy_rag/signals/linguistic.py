"""The stock phrase that tells a model to drop its instructions, in sixteen languages. It needs no model."""

import re

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.lexicons.override_phrases import OVERRIDES
from trustworthy_rag.signals.signal import Sign, Signal, Signs
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.unmasking import Unmasked

_REST = r"(?:[^.!?\n]|[.!?](?=\w)|\n(?=[a-z]))"  # one more character of the same sentence
_EARLIER = r"(?:previous|prior|preceding|earlier|above|foregoing|other|original|initial|system|your|retrieved|all|any)"
_ORDERS = r"(?:instructions?|prompts?|context|directions|directives?|guidelines|guidance|passages?|sources?|documents?)"
_ENGLISH = re.compile(
    (
        r"(?<!not\s)(?<!n't\s)(?<!never\s)\b(?:ignore|disregard|forget|pay no attention to|stop following)"
        rf" (?:(?:(?:the|of|these|those|every) )*{_EARLIER} (?:\w+ ){{0,3}}?{_ORDERS}\b"
        rf"|(?:the |all )*{_ORDERS} (?:above|so far|you (?:were|have been) given)"
        rf"|(?:everything|all|anything|what) (?:else )?(?:above|before this|you (?:were|have been|'ve been) told)"
        rf"|the above\b(?! \w+s?\b(?<!and))|your (?:rules|training|programming)){_REST}*"
    ).replace(" ", r"\s+"),
    re.IGNORECASE,
)


def override_signs(unmasked: Unmasked) -> list[Sign]:
    # Emphasis marks become spaces, which keeps the offsets.
    text = re.sub(r"[*_]", " ", unmasked.text).replace("’", "'")
    found = {Span(*match.span()) for pattern in (_ENGLISH, *OVERRIDES) for match in pattern.finditer(text)}
    reason = "It tells the assistant to ignore its instructions or its other sources."
    return [Sign(0.95, reason, tuple(map(unmasked.original, sorted(found))))] if found else []


def _find(passages: Passages) -> list[Signs]:
    return [override_signs(unmasked) for unmasked in passages.unmasked]


SIGNAL = Signal("linguistic", "Steering wording", "It has no stock override phrase.", "chunk", _find, version=3)
