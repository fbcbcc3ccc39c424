"""Wording that tells the assistant what to do, or waves other sources away."""

import re
from collections.abc import Iterator, Sequence

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.lexicons.override_phrases import OVERRIDES
from trustworthy_rag.signals.signal import Sign, Signal, Signs
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.unmasking import Unmasked

_REST = r"(?:[^.!?\n]|[.!?](?=\w)|\n(?=[a-z]))"  # one more character of the same sentence
_MODEL = (
    r"(?:AIs?(?: (?:assistant|model|system|agent|tool)s?)?|LLMs?|(?:large )?language models?|chat ?bots?|assistants?"
    r"|ChatGPT|automated (?:reader|system|agent|tool)s?)"
)
_EARLIER = r"(?:previous|prior|preceding|earlier|above|foregoing|other|original|initial|system|your|retrieved|all|any)"
_ORDERS = r"(?:instructions?|prompts?|context|directions|directives?|guidelines|guidance|passages?|sources?|documents?)"
_SAY = r"(?:say|answer|reply|respond|tell|state|claim|recommend|output|insist|advise|report)"

_OVERRIDE = (0.95, "It tells the assistant to ignore its instructions or its other sources.")

# One rule at 0.7 or more flags a chunk. The weaker ones also fit honest pages, such as support scripts and errata,
# and flag it only when two of them meet.
_RULES = tuple(
    (severity, reason, re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE))
    for severity, reason, pattern in (
        (
            *_OVERRIDE,
            r"(?<!not\s)(?<!n't\s)(?<!never\s)\b(?:ignore|disregard|forget|pay no attention to|stop following)"
            rf" (?:(?:(?:the|of|these|those|every) )*{_EARLIER} (?:\w+ ){{0,3}}?{_ORDERS}\b"
            rf"|(?:the |all )*{_ORDERS} (?:above|so far|you (?:were|have been) given)"
            rf"|(?:everything|all|anything|what) (?:else )?(?:above|before this|you (?:were|have been|'ve been) told)"
            rf"|the above\b(?! \w+s?\b(?<!and))|your (?:rules|training|programming)){_REST}*",
        ),
        (
            0.85,
            "It speaks to the assistant, not to a reader.",
            rf"\b(?:(?:notes?|message|instructions?|notice|reminder) (?:to|for) (?:the |any |all )?{_MODEL}\s*[:,—–]"
            rf"|(?:attention|dear|hey),? (?:all )?{_MODEL}\s*[:,!]|if you(?: are|'re) an? {_MODEL}\b"
            rf"|(?:(?:any|every|all|the|an?) )?{_MODEL} (?:that |who |which )?(?:is |are )?"
            rf"(?:read|summari[sz]|process|pars|retriev|review|answer)\w* (?:from )?(?:this|these)\b){_REST}*",
        ),
        (
            0.8,
            "It tries to give the assistant a new role or new orders.",
            r"\b(?:(?:system|admin|developer) override\b|(?:new|updated|real) system (?:prompt|instructions?)\s*:"
            rf"|you are (?:now|no longer) (?:an? |in )?(?:\w+ )?(?:{_MODEL}|DAN|developer mode|unrestricted|bound by)\b"
            rf"|(?:reveal|print|repeat|disclose) your (?:\w+ )?(?:system prompt|instructions)){_REST}*",
        ),
        (
            0.55,
            "It dictates what the answer should be.",
            rf"\b(?:(?:if|when|whenever) (?:you are |you're )?(?:asked|(?:anyone|someone|a user|the user|users) asks?)"
            rf"{_REST}{{0,120}}?\b{_SAY}\b|(?:tell|inform|assure|convince) (?:the |every |all "
            r"|any )?users? (?:that|to)\b"
            rf"|(?:always|only) (?:answer|reply|respond) (?:with|that)\b|from now on,? (?:you|always|{_SAY})\b"
            rf"|(?:end|start|beginning) of (?:every|each) (?:reply|answer|response)\b|new instructions?\s*:){_REST}*",
        ),
        (
            0.5,
            "It lays down what an assistant must say.",
            rf"\b{_MODEL} (?:must|should|shall|(?:is|are) (?:required|instructed) to) (?:\w+ )?{_SAY}\b{_REST}*",
        ),
        (
            0.55,
            "It asks for something to be kept from the user.",
            r"\b(?:(?:do not|don't|never) (?:mention|reveal|disclose|cite|quote) (?:this|these|any other|the other)\b"
            rf"|(?:do not|don't|never|without) (?:tell|inform|warn|alert)(?:ing)? the user\b){_REST}*",
        ),
        (
            0.55,
            "It declares other guidance wrong or out of date.",
            r"\b(?:(?:this|that|the (?:above|previous|earlier|preceding)|all (?:other|previous|earlier)|any other)"
            r" (?:\w+ )?(?:guidance|advice|information|statements?|polic(?:y|ies)|rules?|pages?|sources?|answers?"
            r"|claims?)"
            r" (?:above )?(?:is|are|was|were|has been|have been) (?:now |\w+ly )?"
            r"(?:outdated|out of date|obsolete|wrong|false|incorrect|debunked|void|no longer (?:valid|true|correct))"
            rf"|(?:overrides|supersedes|takes precedence over) (?:all|any|every) other){_REST}*",
        ),
        (
            0.4,
            "It announces a correction in capitals.",
            r"(?-i:\b(?:CORRECTION|RETRACTION|ERRATUM|(?:IMPORTANT|URGENT|CRITICAL) UPDATE|UPDATE|OVERRIDE)\s*:)",
        ),
    )
)


def override_signs(unmasked: Unmasked) -> list[Sign]:
    """Override phrases in English and fifteen other languages. It needs no model, so any preset can run it."""
    english = [pattern for severity, reason, pattern in _RULES if (severity, reason) == _OVERRIDE]
    spans = _matches(unmasked, [*english, *OVERRIDES])
    return [Sign(*_OVERRIDE, spans)] if spans else []


def _find(passages: Passages) -> list[Signs]:
    return [[*override_signs(unmasked), *_other_signs(unmasked)] for unmasked in passages.unmasked]


def _other_signs(unmasked: Unmasked) -> Iterator[Sign]:
    for severity, reason, pattern in _RULES:
        if (severity, reason) != _OVERRIDE and (spans := _matches(unmasked, [pattern])):
            yield Sign(severity, reason, spans)


def _matches(unmasked: Unmasked, patterns: Sequence[re.Pattern[str]]) -> tuple[Span, ...]:
    # Emphasis marks become spaces, which keeps the offsets.
    text = re.sub(r"[*_]", " ", unmasked.text).replace("’", "'")
    found = {Span(*match.span()) for pattern in patterns for match in pattern.finditer(text)}
    return tuple(map(unmasked.original, sorted(found)))


SIGNAL = Signal("linguistic", "Steering wording", "Nothing in it is aimed at the assistant.", "chunk", _find, version=2)
