"""What Ask may draw on: a knowledge base's chunks, less what decisions withhold."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from trustworthy_rag.audit.corpus import Corpus, CorpusChunk
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.decisions.rejections import rejected
from trustworthy_rag.audit.decisions.rulings import Ruling, rulings
from trustworthy_rag.audit.evidence import FoundChange, corpus_chunk
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.spool import Spool
from trustworthy_rag.text.chunking import part_of
from trustworthy_rag.text.document import EVERY_SIGNAL, Chunk, Document, Span, numbers_by_document
from trustworthy_rag.text.labels import has_words, of_documents
from trustworthy_rag.text.sentences import split_sentences, trimmed


def served(
    chunks: Sequence[Chunk],
    identities: Sequence[str],
    decisions: Decisions,
    changes: Sequence[FoundChange] | None = None,
    labels: Sequence[Chunk] = (),
) -> list[Chunk]:
    if not decisions.log:
        return list(chunks)
    return served_from(_corpus(chunks, identities, labels), chunks, decisions, changes, labels)


def served_from(
    corpus: Corpus,
    chunks: Sequence[Chunk],
    decisions: Decisions,
    changes: Sequence[FoundChange] | None,
    labels: Sequence[Chunk],
) -> list[Chunk]:
    """A chunk that is partly withheld gives its other parts. Each knows which signals were set aside for it.

    A document is withheld whole while any of its `labels` is quarantined, and a table while its header is: a title or
    a file's name goes along with every passage. `corpus` is of the chunks, and then the labels.
    """
    undone = rejected(decisions, corpus, changes)
    ruled = rulings(decisions.on_text, corpus, undone)
    barred = _barred(chunks, labels, ruled)
    fields = defaultdict(set)
    for one in undone:
        fields[one.change.document].add(one.change.field)
    gone: defaultdict[str, str] = defaultdict(str)
    for number, ruling in ruled.items():
        name, text = corpus.chunks[number].document, corpus.chunks[number].text
        gone[name] += "".join(f"{part.span.of(text)}\n" for part in ruling.quarantined)
    kept: list[Chunk] = []
    gap_in = None  # the document whose latest text was left out
    for number, chunk in enumerate(chunks):
        if number in barred:
            continue
        withheld = sorted(part.span for part in ruled[number].quarantined) if number in ruled else []
        aside = (EVERY_SIGNAL,) if number in ruled and not withheld else decisions.excepted(chunk.place.file)
        if gone[chunk.document] or fields[chunk.document]:
            chunk = _without(chunk, gone[chunk.document], fields[chunk.document])
        if not (withheld or gap_in or chunk.after_quarantine) and chunk.set_aside == aside and chunk.text.strip():
            kept.append(chunk)
            continue
        done, size = 0, len(chunk.text)
        for span in (*withheld, Span(size, size)):
            if (rest := Span(done, span.start)).of(chunk.text).strip():
                part = part_of(chunk, trimmed(chunk.text, rest)) if withheld else chunk
                kept.append(replace(part, set_aside=aside, after_quarantine=gap_in == chunk.document))
                gap_in = None
            if span.start < size:
                done, gap_in = max(done, span.end), chunk.document
    return kept


def labels_to_check(documents: Sequence[Document], decisions: Decisions, embedder: Embedder) -> Sequence[Chunk]:
    """Labels are not stored as chunks, and are made only if one could be quarantined."""
    if not any(one.choice == "quarantine" for one in decisions.on_text):
        return []
    labels = of_documents(documents, embedder.count_tokens, embedder.max_tokens)
    return Spool(Chunk, (one for one in labels if not one.labels))


def quarantined_chunks(
    chunks: Sequence[Chunk], identities: Sequence[str], decisions: Decisions, labels: Sequence[Chunk]
) -> set[int]:
    """Those that a quarantine withholds, whole or in part."""
    if not decisions.on_text:
        return set()
    ruled = rulings(decisions.on_text, _corpus(chunks, identities, labels))
    return {number for number, ruling in ruled.items() if ruling.quarantined} | _barred(chunks, labels, ruled)


def _corpus(chunks: Sequence[Chunk], identities: Sequence[str], labels: Sequence[Chunk]) -> Corpus:
    identity = dict(zip((chunk.document for chunk in chunks), identities, strict=True))
    found = (corpus_chunk(one, identity.get(one.document, one.document)) for one in chain(chunks, labels))
    return Corpus(Spool(CorpusChunk, found))


def _barred(chunks: Sequence[Chunk], labels: Sequence[Chunk], ruled: Mapping[int, Ruling]) -> set[int]:
    names = {one.document for at, one in enumerate(labels, len(chunks)) if at in ruled and ruled[at].quarantined}
    return {number for number, one in enumerate(chunks) if one.document in names or one.place.file in names}


def _without(chunk: Chunk, gone: str, fields: Collection[str]) -> Chunk:
    """A title, a heading or a cell may repeat the text that is `gone`."""

    def repeats(value: str) -> bool:
        return any(has_words(words := span.of(value)) and words in gone for span in split_sentences(value))

    metadata = {name: one for name, one in chunk.metadata.items() if name not in fields and not repeats(one)}
    heading = None if repeats(chunk.place.heading or "") else chunk.place.heading
    return replace(chunk, metadata=metadata, place=replace(chunk.place, heading=heading))


def among_served(changes: Sequence[FoundChange], chunks: Sequence[Chunk], kept: Sequence[Chunk]) -> list[FoundChange]:
    """Each change, with the numbers that its text has in `kept` instead of `chunks`."""
    numbers = numbers_by_document(kept)

    def moved(found: FoundChange) -> FoundChange:
        change = found.change
        spans = [change.span] if change.after and change.span else [chunks[at].span for at in found.chunks]
        inside = (at for at in numbers[change.document] if any(map(kept[at].span.overlaps, spans)))
        return replace(found, chunks=tuple(inside))

    return list(map(moved, changes))
