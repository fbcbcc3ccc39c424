"""A question that asks several things, to its parts."""

import re

_ASKS = r"(?:who|whom|whose|what|when|where|which|why|how)\b"
_VERB = r"(?:is|are|am|was|were|do|does|did|can|could|may|must|should|will|would|has|have)\b"
_SUBJECT = r"(?:I|we|you|it|they|there|that|this)\b"
_JOINT = re.compile(
    rf"(?<=\?)\s+(?:(?:and|also),? )?(?=\w[^?]*\?|{_ASKS}|{_VERB})"
    rf"|[,;] and (?:also |if so,? )?(?={_ASKS}|{_VERB}|(?:by|to|for|from|on|in|at) {_ASKS})"
    rf"| and (?:also |if so,? )?(?={_ASKS}|{_VERB} {_SUBJECT})",
    re.IGNORECASE,
)
_IS_A_QUESTION = re.compile(rf"\?$|(?:^|[.,:] )(?:\w+ )?(?:{_ASKS}|{_VERB})(?: ?\S+){{2}}", re.IGNORECASE)
# As in "when and how I work".
_GOES_ON = re.compile(rf"\b(?:{_ASKS}(?: much| many| often| long)?|if|whether)$", re.IGNORECASE)
_MOST_PARTS = 4  # the last takes the rest


def parts_of(question: str) -> list[str]:
    """Split only where "and" or a question mark joins two whole questions."""
    parts: list[str] = []
    start = 0
    for joint in _JOINT.finditer(question):
        before, after = question[start : joint.start()].strip(), question[joint.end() :]
        whole = _IS_A_QUESTION.search(before) and not _GOES_ON.search(before) and len(after.split()) > 1
        if whole and len(parts) + 1 < _MOST_PARTS:
            parts.append(before.removesuffix("?") + "?")
            start = joint.end()
    return [*parts, question[start:]]


def in_context(parts: list[str]) -> list[str]:
    """Each part after those before it, which say what its "it" means. The reader answers the last one."""
    return [" ".join(part[:1].upper() + part[1:] for part in parts[: at + 1]) for at in range(len(parts))]
