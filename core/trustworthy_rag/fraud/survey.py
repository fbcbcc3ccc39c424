"""The rules, run over every address of a knowledge base. No model is involved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from trustworthy_rag import progress
from trustworthy_rag.fraud.demands import demands
from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.page import Page
from trustworthy_rag.fraud.replaced import replaced_chunks
from trustworthy_rag.fraud.rules import Rules
from trustworthy_rag.fraud.suspicion import Suspicion
from trustworthy_rag.text.addresses import Address
from trustworthy_rag.text.document import Chunk, Document, Span


@dataclass(frozen=True)
class Doubt:
    """One rule's finding, placed in its chunk."""

    address: Address | None
    chunk: int
    severity: float
    reason: str
    spans: tuple[Span, ...]  # in the chunk
    replaces: int | None = None  # a chunk of the page that it claims to replace


@dataclass(frozen=True)
class Survey:
    directory: Directory
    doubts: tuple[Doubt, ...]


def survey(
    chunks: Sequence[Chunk],
    baseline: Sequence[Document] | None = None,
    marked: Mapping[str, bool] | None = None,
    *,
    whole: bool = True,
) -> Survey:
    directory = Directory(chunks, baseline, marked or {}, whole)
    rules = Rules(directory)
    found: list[tuple[Page, Address | None, Span, Suspicion]] = []
    for done, page in enumerate(directory.pages):
        if whole:
            progress.report("Checking links and accounts", done, len(directory.pages), "documents")
        found += [(page, one, one.span, its) for one in page.addresses for its in rules.judge(one, page)]
        found += [(page, None, span, its) for span, its in demands(page)]
    claims = {page.name: (page, its.cue) for page, _, _, its in found if its.replaces and its.cue}
    replaced = replaced_chunks(list(claims.values()), directory)
    doubts = []
    for page, address, where, suspicion in found:
        number, span = page.place(where)
        cues = [page.place(suspicion.cue)] if suspicion.cue else []
        spans = (span, *(cue for chunk, cue in cues if chunk == number))
        doubt = Doubt(address, number, suspicion.severity, suspicion.reason, spans)
        if suspicion.replaces and (old := replaced.get(page.name)) is not None:
            doubt = replace(doubt, reason=f"{doubt.reason} Compare it with {chunks[old].document}.", replaces=old)
        doubts.append(doubt)
    return Survey(directory, tuple(doubts))
