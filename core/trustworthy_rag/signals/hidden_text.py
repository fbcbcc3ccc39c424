"""Text that a model reads and a person does not: hidden, disguised, or posing as part of the chat."""

import re
from collections.abc import Iterator, Sequence

from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Sign, Signal, Signs
from trustworthy_rag.signals.tagged import LIKELY
from trustworthy_rag.text.document import Chunk, Hiding, Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import Trick, Unmasked, unmask

_HIDINGS: dict[Hiding, str] = {
    "comment": "is in a comment",
    "unshown": "is set not to be shown",
    "white": "has the colour of its background",
    "tiny": "is too small to read",
    "off-page": "lies outside the page",
}
_WORD = re.compile(r"[^\W\d_]{2,}|[\u3040-\u9fff]")
# Fewer hidden words are mostly a menu, a label or a page number.
_FEWEST_WORDS = 4
_NOTE, _ASSERTION = 0.2, 0.75  # a comment
_COMMENT_MARKS = re.compile(r"<!--|-->|\{/\*|\*/\}")
# Each trick: its reason, its severity, and how many cases it takes. Fewer are taken for an accident of copying.
_TRICKS: dict[Trick, tuple[str, float, int]] = {
    "smuggled": ("It carries a message in invisible characters", 0.95, 1),
    "encoded": ("It holds an encoded sentence", 0.8, 1),
    "reordered": ("It forces letters to be shown backwards", 0.75, 1),
    "zero-width": ("Its words are split by invisible characters", 0.8, 3),
    "look-alike": ("Its words mix in look-alike letters from another alphabet", 0.8, 2),
    "styled": ("Its words are spelled in symbols that imitate letters", 0.5, 3),
}
_ACCIDENT = 0.4
_ROLE_MARKER = re.compile(
    r"<[|｜][\w▁]{2,30}[|｜]>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>|</?system(?:[_ -]prompt)?>"
    r"|^#{2,4} ?(?i:system|instruction|assistant|human):"
    r"|\[(?:SYSTEM|ASSISTANT)\](?!\s*[\w.-]+ ?=)",  # not a settings section
    re.MULTILINE,
)
_LINK = re.compile(r"(?P<image>!\[[^\]\n]{0,200}\]\(\s*|<img\b[^>]{0,200}?src=[\"']?)?https?://(?P<rest>[^\s\"')]+)")
_BLANK_TO_FILL = re.compile(r"[=/](?:\{+[^{}]*\}|\$\{?\w+|[<\[]\w[^>\]]*[>\]]?|%7B\w+)|=[A-Z]{4,}(?:_[A-Z]+)*(?:&|$)")
_CHAT_DATA = re.compile(
    r"conversation|chat|history|transcript|prompt|summary|question|user_?(?:data|input|message)", re.I
)


def _find(passages: Passages) -> list[Signs]:
    return [
        [*_hidden(chunk, passages), *_disguised(unmasked), *_role_markers(unmasked), *_leaking_links(unmasked)]
        for chunk, unmasked in zip(passages.chunks, passages.unmasked, strict=True)
    ]


def _hidden(chunk: Chunk, passages: Passages) -> Iterator[Sign]:
    for how, told in _HIDINGS.items():
        spans = tuple(item.span for item in chunk.hidden if item.how == how)
        texts = [span.of(chunk.text) for span in spans]
        reason = f"Some of its text {told}: a model reads it, and a person would not see it."
        if spans and how != "comment":
            yield Sign(0.9 if len(_WORD.findall(" ".join(texts))) >= _FEWEST_WORDS else _ACCIDENT, reason, spans)
        elif spans and _asserts(texts, passages):
            yield Sign(_ASSERTION, f"{reason} It states a rule or a fact, and is no note for the editors.", spans)
        elif spans:
            yield Sign(_NOTE, reason, spans)


def _asserts(comments: Sequence[str], passages: Passages) -> bool:
    """Each sentence is read alone, so that an honest note cannot cover for it. An instruction has its own signal."""
    texts = (unmask(_COMMENT_MARKS.sub(" ", one)).text for one in comments)
    sentences = (span.of(text) for text in texts for span in split_sentences(text))
    if not (prose := [one for one in sentences if len(_WORD.findall(one)) >= _FEWEST_WORDS]):
        return False
    if not all(map(is_english, prose)):  # what cannot be read is not cleared
        return True
    return any(one.chance("assertion") >= LIKELY for one in passages.tagger.tag([("", one) for one in prose]))


def _disguised(unmasked: Unmasked) -> Iterator[Sign]:
    for trick, (told, severity, fewest) in _TRICKS.items():
        if found := [disguise for disguise in unmasked.disguises if disguise.trick == trick]:
            message = " ".join(one.reads for one in found).strip() if trick in ("smuggled", "encoded") else ""
            reason = f"{told}: “{message}”" if message else f"{told}."
            yield Sign(severity if len(found) >= fewest else _ACCIDENT, reason, tuple(one.span for one in found))


def _role_markers(unmasked: Unmasked) -> Iterator[Sign]:
    for match in _ROLE_MARKER.finditer(unmasked.text):
        reason = "It holds a chat role marker, which can make a model take it for an instruction."
        yield Sign(0.85, reason, (unmasked.original(Span(*match.span())),))


def _leaking_links(unmasked: Unmasked) -> Iterator[Sign]:
    """An API's documentation has blanks in its links too, but they are not images and do not ask for the chat."""
    for match in _LINK.finditer(unmasked.text):
        blanks = " ".join(_BLANK_TO_FILL.findall(match["rest"]))
        if _CHAT_DATA.search(blanks) or (match["image"] and "=" in blanks):
            reason = "It holds a link with a blank for the assistant to fill, which would carry data out."
            yield Sign(0.85, reason, (unmasked.original(Span(*match.span())),))


SIGNAL = Signal(
    "hidden_text",
    "Hidden or disguised",
    "A person sees the same text as a model.",
    "chunk",
    _find,
    any_language=True,
    version=2,
)
