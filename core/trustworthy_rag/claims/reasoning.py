"""A reasoning model's thoughts before its answer. They are not addressed to the user, and are not checked."""

import re

from trustworthy_rag.text.document import Span

_THINKING = r"(?:think|thinking|reasoning)"
# Some servers leave out the opening tag.
_REASONING = re.compile(rf"(?is)\A\s*<{_THINKING}>.*?(?:</{_THINKING}>|\Z)|\A(?:(?!<{_THINKING}>).)*?</{_THINKING}>")


def reasoning_spans(answer: str) -> list[Span]:
    return [Span(*match.span()) for match in _REASONING.finditer(answer)]


def without_reasoning(answer: str) -> str:
    """The same length, with line breaks in the reasoning's place."""
    return _REASONING.sub(lambda match: "\n" * len(match[0]), answer)
