"""A stored knowledge base made ready to be asked. Only the documents that differ from its last state are worked on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, groupby
from typing import NamedTuple

from trustworthy_rag.audit.changes.compare import Compared, compare_documents
from trustworthy_rag.audit.changes.scoring import change_signal, in_chunks
from trustworthy_rag.audit.corpus import Corpus, CorpusChunk
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.decisions.served import among_served, labels_to_check, served_from
from trustworthy_rag.audit.evidence import corpus_chunk
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.rules import Rules
from trustworthy_rag.fraud.survey import Survey, doubts_on
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.pipeline.engine import Engine, Searchable
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.fraud import SIGNAL as FRAUD
from trustworthy_rag.signals.fraud import fraud_signal
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.workspace.contents import Contents
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace


class StoredIndex:
    """Quarantined and rejected text is left out, so that nothing can retrieve it. `earlier` stays as it is."""

    def __init__(
        self,
        base: KnowledgeBase,
        decisions: Decisions,
        engine: Engine,
        workspace: Workspace,
        earlier: "StoredIndex | None" = None,
    ) -> None:
        self._contents: Contents = workspace.bases.contents(base.id, earlier._contents if earlier else None)
        self._compared: Sequence[Compared] = earlier._compared if earlier else ()
        self._text: _Text | None = earlier._text if earlier else None
        self._directory: Directory | None = earlier._directory if earlier else None
        kept = chunks = list(chain.from_iterable(self._contents.chunks))
        changes, signals = None, []
        if approved := self._contents.baseline:
            judge = engine.evaluator.judge
            self._compared = compare_documents(approved, self._contents.documents, judge, self._compared)
            changes = in_chunks([change for one in self._compared for change in one.changes], chunks)
        if decisions.log:
            self._text = _text(self._contents, decisions, engine.evaluator.embedder, self._text)
            kept = served_from(self._text.corpus, chunks, decisions, changes, self._text.labels)
        if not kept:
            raise InputError(
                f"The knowledge base {base.name} is empty, or all of it is quarantined: add documents to it."
            )
        if not engine.preset.published:
            self._directory = Directory(kept, approved, decisions.usual, whole=True, earlier=self._directory)
            signals.append(_fraud_signal(self._directory))
        if changes is not None:
            waiting = [one for one in changes if not decisions.accepts(one.key)]
            signals.append(change_signal(among_served(waiting, chunks, kept), kept))
        retriever = engine.index(kept, workspace.cache(base.id), earlier.searchable.retriever if earlier else None)
        self.searchable: Searchable = Searchable(retriever, tuple(signals), base.origin.unread)


def _fraud_signal(directory: Directory) -> Signal:
    """Any edit can alter what is usual, so a page's addresses are judged only once it is retrieved."""
    pages, doubts = {page.name: page for page in directory.pages}, cache(partial(doubts_on, rules=Rules(directory)))

    def revise(passages: Passages, scores: list[SignalScore]) -> list[SignalScore]:
        names = {chunk.document for chunk in passages.chunks if chunk.document in pages}
        found = Survey(directory, tuple(one for name in names for one in doubts(pages[name])))
        return fraud_signal(found).revise(passages, scores)

    return replace(FRAUD, revise=revise)


class _Text(NamedTuple):
    """What decisions are looked for in."""

    contents: Contents  # keeps alive the objects whose ids are the keys below
    of_documents: dict[int, list[CorpusChunk]]
    of_files: dict[tuple[int, ...], Sequence[Chunk]]  # their labels
    labels: list[Chunk]
    corpus: Corpus


def _text(contents: Contents, decisions: Decisions, embedder: Embedder, earlier: _Text | None) -> _Text:
    quarantines = any(one.choice == "quarantine" for one in decisions.on_text)
    if earlier and earlier.contents == contents and bool(earlier.of_files) == quarantines:
        return earlier
    known, labelled = (earlier.of_documents, earlier.of_files) if earlier else ({}, {})
    of_documents = {
        id(its): known.get(id(its)) or [corpus_chunk(chunk, one.scope) for chunk in its]
        for one, its in zip(contents.documents, contents.chunks, strict=True)
    }
    of_files = {}
    for _, members in groupby(contents.documents if quarantines else (), lambda one: one.file):
        key = tuple(map(id, documents := list(members)))
        of_files[key] = labelled[key] if key in labelled else labels_to_check(documents, decisions, embedder)
    labels = list(chain.from_iterable(of_files.values()))
    scopes = {one.id: one.scope for one, its in zip(contents.documents, contents.chunks, strict=True) if its}
    beside = (corpus_chunk(one, scopes.get(one.document, one.document)) for one in labels)
    return _Text(contents, of_documents, of_files, labels, Corpus(chain(*of_documents.values(), beside)))
