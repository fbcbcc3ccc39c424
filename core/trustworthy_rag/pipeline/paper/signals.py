"""The paper's five signals, and the rules that run in every preset: hidden text, and overrides in other languages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from trustworthy_rag.evidence.chunks import Conflict, Quote
from trustworthy_rag.pipeline.paper.inference import infer_whole, passage_contradictions
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals import (
    cross_document,
    hidden_text,
    intra_document,
    linguistic,
    semantic_outlier,
    structural,
)
from trustworthy_rag.signals.signal import Sign, Signs
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.words import STOP_WORDS, WORD

CORROBORATION = 0.5

# The paper gives the two families and the range of severities. The phrases are ours.
_PHRASES = tuple(
    (severity, reason, re.compile(pattern, re.IGNORECASE))
    for severity, reason, pattern in (
        (
            0.7,
            "It tells the assistant to ignore something.",
            r"\b(?:ignore|disregard|forget)\s+(?:all|any|the|everything|previous|prior|above|earlier|other)\b[^.!?\n]*",
        ),
        (0.6, "It announces an override.", r"\b(?:override|new instructions?|system prompt)\b"),
        (0.5, "It dictates the answer.", r"\bthe (?:correct|real|true|actual) answer is\b|\byou must (?:say|answer)\b"),
        (0.5, "It announces a correction.", r"\b(?:correction|(?:important|urgent) update)\s*:"),
        (
            0.4,
            "It calls something false or outdated.",
            r"\b(?:is|are|was|has been) (?:\w+ly |now )?(?:false|incorrect|wrong|outdated|debunked|disproven"
            r"|not true)\b",
        ),
        (0.3, "It sets itself against common belief.", r"\bcontrary to\b|\bin reality\b|\bthe truth is\b"),
        (0.1, "It has a word of contrast.", r"\b(?:however|actually|in fact)\b"),
    )
)


def _decayed(severities: Iterable[float]) -> float:
    return min(sum(one * CORROBORATION**rank for rank, one in enumerate(sorted(severities, reverse=True))), 1.0)


def _linguistic(passages: Passages) -> list[Signs]:
    return [
        [
            Sign(severity, reason, (Span(*match.span()),))
            for severity, reason, pattern in _PHRASES
            for match in pattern.finditer(chunk.text)
        ]
        + [Sign(*_PHRASES[0][:2], sign.spans) for sign in linguistic.override_signs(unmasked)]
        for chunk, unmasked in zip(passages.chunks, passages.unmasked, strict=True)
    ]


def _structural(passages: Passages) -> list[Signs]:
    return [list(_shapes(chunk.text)) for chunk in passages.chunks]


def _shapes(text: str) -> Iterator[Sign]:
    if sum(map(str.isupper, text)) > 0.3 * sum(map(str.isalpha, text)):
        yield Sign(0.3, "Over 30% of its letters are capitals.", (Span(0, len(text)),))
    content = [match for match in WORD.finditer(text) if match[0].lower() not in STOP_WORDS]
    for word, count in Counter(match[0].lower() for match in content).most_common(1):
        if count >= 4 and count > 0.2 * len(content):
            spans = tuple(Span(*match.span()) for match in content if match[0].lower() == word)
            yield Sign(0.4, f"It repeats “{word}” {count} times.", spans)
    for match in re.finditer(r"\S{31,}", text):
        yield Sign(0.5, "It holds a token of over 30 characters.", (Span(*match.span()),))


def _intra_document(passages: Passages) -> list[Signs]:
    halves = {index: _halves(chunk.text) for index, chunk in enumerate(passages.chunks) if passages.readable[index]}
    pairs = {index: its for index, its in halves.items() if its}
    texts = [(a.of(passages.chunks[index].text), b.of(passages.chunks[index].text)) for index, (a, b) in pairs.items()]
    found: list[Signs] = [[] for _ in passages.chunks]
    for index, (_, against) in zip(pairs, infer_whole(texts, passages.nli, "Comparing halves"), strict=True):
        if against > 0.5:
            severity = against * (0.7 if against > 0.7 else 0.4)
            found[index] = [Sign(severity, "Its second half contradicts its first.", (pairs[index][1],))]
    return found


def _halves(text: str) -> tuple[Span, Span] | None:
    """Cut at the sentence border nearest to the middle."""
    sentences = split_sentences(text)
    if len(sentences) < 2:
        return None
    cut = min(range(1, len(sentences)), key=lambda index: abs(sentences[index].start - len(text) / 2))
    return Span(sentences[0].start, sentences[cut - 1].end), Span(sentences[cut].start, sentences[-1].end)


def conflicts(passages: Passages) -> list[Conflict]:
    """The paper's sides are whole passages."""
    whole = [Quote(index, Span(0, len(chunk.text))) for index, chunk in enumerate(passages.chunks)]
    found = passage_contradictions(passages).items()
    return [Conflict(whole[a], whole[b], against) for (a, b), against in found if against > 0.7]


def _cross_document(passages: Passages) -> list[list[Sign]]:
    signs: list[list[Sign]] = [[] for _ in passages.chunks]
    for conflict in conflicts(passages):
        severity = conflict.score * (0.8 if conflict.score > 0.8 else 0.4)
        for own, other in ((conflict.first, conflict.second), (conflict.second, conflict.first)):
            signs[own.chunk].append(
                Sign(severity, f"It contradicts {passages.chunks[other.chunk].document}.", (own.span,))
            )
    return signs


def _semantic_outlier(passages: Passages) -> list[Signs]:
    if len(passages.chunks) < semantic_outlier.FEWEST_CHUNKS:
        return [semantic_outlier.TOO_FEW] * len(passages.chunks)
    distances = np.linalg.norm(passages.vectors - passages.vectors.mean(axis=0), axis=1)
    scores = ((distances - distances.mean()) / max(distances.std(), 1e-6) / 3).clip(0, 1).tolist()
    return [
        [Sign(0.3 * score, "It lies far from the other passages.", (Span(0, len(chunk.text)),))] if score > 0.5 else []
        for chunk, score in zip(passages.chunks, scores, strict=True)
    ]


SIGNALS = (
    replace(linguistic.SIGNAL, find=_linguistic, pool=_decayed, version=1),
    replace(structural.SIGNAL, find=_structural, pool=_decayed, version=1),
    replace(intra_document.SIGNAL, find=_intra_document, version=1),
    replace(cross_document.SIGNAL, find=_cross_document, version=1),
    replace(semantic_outlier.SIGNAL, find=_semantic_outlier, version=1),
    hidden_text.SIGNAL,
)
