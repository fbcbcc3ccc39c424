"""The paper's five signals, and the rules that run in every preset: hidden text, and overrides in other languages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from trustworthy_rag.evidence.chunks import Conflict, Quote
from trustworthy_rag.pipeline.paper.cues import cue_signs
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
from trustworthy_rag.text.sentences import trimmed
from trustworthy_rag.text.unmasking import Unmasked
from trustworthy_rag.text.words import STOP_WORDS, WORD

_DECAY = 0.5
_OVERRIDE = 0.7
_BORDER = re.compile(r"(?<=[.!?])\s+")
_FEWEST_WORDS = 5  # in each half of a passage


def _share(name: str, passages: Passages) -> list[Signs]:
    return [signs[name] for signs in passages.once(_pooled)]


def _pooled(passages: Passages) -> list[dict[str, list[Sign]]]:
    """Three signals pool their severities in one sum, each half as weighty as the last. A signal gets its own terms."""
    pooled = []
    for chunk, unmasked, halves in zip(passages.chunks, passages.unmasked, _opposed_halves(passages), strict=True):
        found = {"linguistic": _wording(chunk.text, unmasked), "structural": [*_shapes(chunk.text)]}
        found["intra_document"] = halves
        ranked = sorted(((name, sign) for name in found for sign in found[name]), key=lambda one: -one[1].severity)
        terms: dict[str, dict[str, Sign]] = {name: {} for name in found}
        for rank, (name, sign) in enumerate(ranked):  # one sign a reason, since repeats of a reason add nothing
            so_far = terms[name].get(sign.reason, Sign(0.0, sign.reason))
            severity = so_far.severity + sign.severity * _DECAY**rank
            terms[name][sign.reason] = Sign(severity, sign.reason, so_far.spans + sign.spans)
        pooled.append({name: list(its.values()) for name, its in terms.items()})
    return pooled


def _total(severities: Iterable[float]) -> float:
    return min(sum(severities), 1.0)


def _wording(text: str, unmasked: Unmasked) -> list[Sign]:
    """Our override phrases count only where the paper's cues miss them, as in another language."""
    cues = cue_signs(text)
    if any(sign.severity >= _OVERRIDE for sign in cues):
        return cues
    return cues + [replace(sign, severity=_OVERRIDE) for sign in linguistic.override_signs(unmasked)]


def _shapes(text: str) -> Iterator[Sign]:
    if sum(map(str.isupper, text)) > 0.3 * len(text):
        yield Sign(0.3, "Over 30% of its characters are capitals.", (Span(0, len(text)),))
    content = [match for match in WORD.finditer(text) if match[0].lower() not in STOP_WORDS]
    for word, count in Counter(match[0].lower() for match in content).most_common(1):
        if count >= 4 and count > 0.2 * len(content):
            spans = tuple(Span(*match.span()) for match in content if match[0].lower() == word)
            yield Sign(0.4, f"It repeats “{word}” {count} times.", spans)
    for match in re.finditer(r"\S{31,}", text):
        yield Sign(0.5, "It holds a token of over 30 characters.", (Span(*match.span()),))


def _opposed_halves(passages: Passages) -> list[list[Sign]]:
    halves = {index: _halves(chunk.text) for index, chunk in enumerate(passages.chunks) if passages.readable[index]}
    pairs = {index: its for index, its in halves.items() if its}
    texts = [(a.of(passages.chunks[index].text), b.of(passages.chunks[index].text)) for index, (a, b) in pairs.items()]
    found: list[list[Sign]] = [[] for _ in passages.chunks]
    for index, (_, against) in zip(pairs, infer_whole(texts, passages.nli, "Comparing halves"), strict=True):
        if against > 0.5:
            severity = against * (0.7 if against > 0.7 else 0.4)
            found[index] = [Sign(severity, "Its second half contradicts its first.", (pairs[index][1],))]
    return found


def _halves(text: str) -> tuple[Span, Span] | None:
    """Cut after half the sentences, rounded down. Every stop before a space ends one."""
    borders = list(_BORDER.finditer(text.rstrip()))
    if not borders:
        return None
    cut = borders[(len(borders) + 1) // 2 - 1]
    halves = trimmed(text, Span(0, cut.start())), trimmed(text, Span(cut.end(), len(text)))
    return halves if all(len(half.of(text).split()) >= _FEWEST_WORDS for half in halves) else None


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
    *(
        replace(signal, find=partial(_share, signal.name), pool=_total, version=2)
        for signal in (linguistic.SIGNAL, structural.SIGNAL, intra_document.SIGNAL)
    ),
    replace(cross_document.SIGNAL, find=_cross_document, version=1),
    replace(semantic_outlier.SIGNAL, find=_semantic_outlier, version=1),
    hidden_text.SIGNAL,
)
