"""Screens labels: titles, tags, names and other metadata. One is shown only if a signal finds something in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from trustworthy_rag import progress
from trustworthy_rag.evidence.chunks import ScoredChunk, SignalScore
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text import labels
from trustworthy_rag.text.document import Chunk, Hidden, Span
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.prose import is_prose
from trustworthy_rag.verdict.result import WORTH_SHOWING

Score = Callable[[Signal, Passages], Sequence[SignalScore]]

# The others judge prose: to them an honest list of keywords is gibberish, and a title that rows share is a campaign.
_READ_LABELS = ("instruction", "linguistic", "hidden_text")
_NOT_RUN = "Not run on metadata."
_LABELS_A_STEP = 256


def worth_showing(
    chunks: Sequence[Chunk], signals: Sequence[Signal], passages: Passages, score: Score
) -> list[ScoredChunk]:
    """Those chunks of labels that a signal marks, or that hold a passage in a language that is not read."""
    # Each distinct text is scored once, as a document of its own.
    distinct = list(dict.fromkeys((chunk.text, chunk.hidden) for chunk in chunks))
    reading = [signal for signal in signals if signal.name in _READ_LABELS]
    found: dict[tuple[str, tuple[Hidden, ...]], tuple[tuple[SignalScore, ...], bool]] = {}
    for start in range(0, len(distinct), _LABELS_A_STEP):
        keys = distinct[start : start + _LABELS_A_STEP]
        some = passages.only([Chunk(str(at), text, hidden=hidden) for at, (text, hidden) in enumerate(keys)])
        with progress.as_one("Examining metadata", start, len(distinct), "chunks"):
            columns = {signal.name: score(signal, some) for signal in reading}
        for at, key in enumerate(keys):
            readable = passages.multilingual or all(map(is_english, filter(is_prose, key[0].split("\n"))))
            if not readable or any(_shows(column[at]) for column in columns.values()):
                scores = (columns[one.name][at] if one.name in columns else not_run(one.name) for one in signals)
                found[key] = tuple(scores), readable
    return [ScoredChunk(chunk, *found[key]) for chunk in chunks if (key := (chunk.text, chunk.hidden)) in found]


def not_run(signal: str) -> SignalScore:
    return SignalScore(signal, None, _NOT_RUN)


def with_labels(scored: ScoredChunk, signals: Sequence[Signal], passages: Passages, score: Score) -> ScoredChunk:
    """Another system's passage, which is kept or withheld whole: labels worth showing follow its text."""
    if not scored.chunk.labels:
        return scored
    chunks = labels.of_chunk(scored.chunk, passages.embedder.count_tokens, passages.embedder.max_tokens)
    for label in worth_showing(chunks, signals, passages, score):
        scored = in_place(scored, label) if labels.parts_of(label.chunk) else _appended(scored, label)
    return scored


def _appended(scored: ScoredChunk, label: ScoredChunk) -> ScoredChunk:
    before = f"{scored.chunk.text}\n\n{labels.HEADING}: "
    return replace(
        _merged(scored, label, lambda signal: [span.shifted(len(before)) for span in signal.spans]),
        chunk=replace(scored.chunk, text=before + label.chunk.text),
        readable=scored.readable and label.readable,
    )


def in_place(scored: ScoredChunk, sentence: ScoredChunk) -> ScoredChunk:
    """What was found in a sentence that was put together again counts for a chunk that holds a part of it."""
    whole = scored.chunk.span
    parts = [part.within(whole) for part in labels.parts_of(sentence.chunk) if part.overlaps(whole)]
    return _merged(scored, sentence, lambda _: parts) if parts else scored


def _shows(signal: SignalScore) -> bool:
    return (signal.score or 0) >= WORTH_SHOWING


def _merged(scored: ScoredChunk, label: ScoredChunk, marks: Callable[[SignalScore], Sequence[Span]]) -> ScoredChunk:
    def merged(own: SignalScore, its: SignalScore) -> SignalScore:
        spans = own.spans if _shows(own) else ()
        more = (span for span in marks(its) if not any(map(span.overlaps, spans)))
        return replace(max(own, its, key=lambda signal: signal.score or 0), spans=tuple(sorted([*spans, *more])))

    shown = {signal.name: signal for signal in label.signals if _shows(signal)}
    signals = (merged(own, shown[own.name]) if own.name in shown else own for own in scored.signals)
    return replace(scored, signals=tuple(signals))
