"""What an audit measured. Like an answer's evidence, it depends on no profile and no decision."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import pandas as pd

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.commits.commit import Commits, LastCommit
from trustworthy_rag.audit.corpus import Corpus, CorpusChunk, unwrapped
from trustworthy_rag.audit.stake import Stake
from trustworthy_rag.evidence.chunks import Conflict, Quote, ScoredChunk
from trustworthy_rag.evidence.opinions import Opinion
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.lazy import lazy
from trustworthy_rag.spool import Spool
from trustworthy_rag.text.addresses import Kind
from trustworthy_rag.text.document import Chunk, Document

_ROWS_A_STEP = 8192


def digest(*texts: str) -> str:
    """Names a text by its content. Rewrapping it changes nothing."""
    return hashlib.sha256("\0".join(map(unwrapped, texts)).encode()).hexdigest()[:32]


def corpus_chunk(chunk: Chunk, identity: str) -> CorpusChunk:
    return CorpusChunk(chunk.document, identity, chunk.start, chunk.text, digest(chunk.text), _unwritten(chunk))


def _unwritten(chunk: Chunk) -> str:
    return "\n".join(sorted({*(link.target for link in chunk.links), *(one.how for one in chunk.hidden)}))


@dataclass(frozen=True)
class AuditedDocument:
    id: str
    file: str
    sha256: str  # of its text
    metadata: Mapping[str, str] = field(default_factory=dict)
    own_id: str | None = None

    @classmethod
    def of(cls, document: Document) -> "AuditedDocument":
        sha256 = hashlib.sha256(document.text.encode()).hexdigest()
        return cls(document.id, document.file, sha256, document.metadata, document.own_id)


@dataclass(frozen=True)
class AuditedChunk:
    scored: ScoredChunk
    identity: str  # its document's scope
    neighbours: tuple[tuple[int, float], ...] = ()  # the nearest chunks, with their cosines
    point: tuple[float, float] = (0.0, 0.0)  # on the embedding map

    def row(self) -> tuple[object, ...]:
        chunk = self.scored.chunk
        known = (chunk.document, self.identity, chunk.place.file, chunk.text, digest(chunk.text), self.scored.readable)
        return (*known, *self.point, chunk.start, _unwritten(chunk))


# What filtering and ranking need of every chunk, so that only the chunks on screen are loaded whole.
INDEX_COLUMNS = ("document", "identity", "file", "text", "digest", "readable", "x", "y", "start", "unwritten")
Scope = tuple[str, str | None, str]  # a sentence, its title and headings, and the sentence before it


@dataclass(frozen=True)
class FoundConflict:
    conflict: Conflict
    sentences: tuple[str, str]
    stake: Stake = ""
    scoped: tuple[Scope, Scope] | None = None  # only where the score is uncertain; the earlier chunk's comes first
    opinion: Opinion | None = None
    added_by_llm: bool = False

    @property
    def confirmed(self) -> bool:
        return bool(self.opinion and self.opinion.objects)

    @property
    def quotes(self) -> tuple[Quote, Quote]:
        return self.conflict.first, self.conflict.second

    @property
    def key(self) -> str:
        return digest(*sorted(map(digest, self.sentences)))


@dataclass(frozen=True)
class FoundCopy:
    """Two pages in conflict that share nearly all their wording. Each pair has them in the order of their chunks."""

    documents: tuple[str, str]
    differences: tuple[tuple[str, str], ...]
    chunks: tuple[tuple[int, ...], tuple[int, ...]]  # that hold the differences


@dataclass(frozen=True)
class FoundChange:
    change: Change
    chunks: tuple[int, ...]  # those it lies in; none for a field
    stake: Stake = ""
    last_commit: LastCommit | None = None  # None outside a git checkout

    @property
    def key(self) -> str:
        change = self.change
        return digest(change.identity, change.before, change.after, *filter(None, [change.field]))


@dataclass(frozen=True)
class FoundLink:
    kind: Kind
    address: str
    count: int
    pages: tuple[str, ...]
    chunks: tuple[int, ...]
    usual: bool
    new: bool | None  # since the baseline; None without one
    score: float  # of the gravest thing that the fraud signal says of it
    reason: str


@dataclass(frozen=True)
class Overview:
    name: str
    preset: str
    models: tuple[tuple[str, str], ...]
    signals: tuple[str, ...]
    documents: tuple[AuditedDocument, ...]
    conflicts: tuple[FoundConflict, ...]
    changes: tuple[FoundChange, ...] | None  # None without a baseline
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    groups: tuple[tuple[int, ...], ...] = ()  # of chunks that act together
    links: tuple[FoundLink, ...] | None = None  # None in an audit of a release that listed none
    marked_usual: Mapping[str, bool] = field(default_factory=dict)  # the analysts' word that it was run with
    replaced: Mapping[int, int] = field(default_factory=dict)  # from a chunk, to one of the page it claims to replace
    copies: tuple[FoundCopy, ...] = ()
    near_conflicts: tuple[FoundConflict, ...] = ()  # uncertain and below the threshold, kept for the LLM judge
    commits: Commits | None = None  # None outside a git checkout

    @property
    def sha256(self) -> str:
        """Of the documents' hashes, sorted and joined by line breaks."""
        return hashlib.sha256("\n".join(sorted(document.sha256 for document in self.documents)).encode()).hexdigest()


@dataclass(frozen=True)
class Audit:
    overview: Overview
    chunks: Sequence[AuditedChunk]
    index: pd.DataFrame  # a row a chunk, with INDEX_COLUMNS
    scores: pd.DataFrame  # a row a chunk and a column a signal; 0 where it was not run

    @lazy
    def corpus(self) -> Corpus:
        steps = (self.index.iloc[first : first + _ROWS_A_STEP] for first in range(0, len(self.index), _ROWS_A_STEP))
        rows = (map(CorpusChunk, *(some[name].tolist() for name in CorpusChunk._fields)) for some in steps)
        return Corpus(Spool(CorpusChunk, chain.from_iterable(rows)))

    @classmethod
    def of(cls, overview: Overview, chunks: Sequence[AuditedChunk]) -> "Audit":
        index, scores = [], []
        for first in range(0, len(chunks) or 1, _ROWS_A_STEP):
            some = chunks[first : first + _ROWS_A_STEP]
            index.append(pd.DataFrame([chunk.row() for chunk in some], columns=list(INDEX_COLUMNS)))
            rows = [[signal.score or 0.0 for signal in chunk.scored.signals] for chunk in some]
            scores.append(pd.DataFrame(rows, columns=list(overview.signals)))
        return cls(overview, chunks, pd.concat(index, ignore_index=True), pd.concat(scores, ignore_index=True))
