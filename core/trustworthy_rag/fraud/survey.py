"""The rules, run over every address of a knowledge base. No model is involved."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from trustworthy_rag import progress
from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.page import Page, in_turn
from trustworthy_rag.fraud.rules import Rules, Suspicion
from trustworthy_rag.text.addresses import Address
from trustworthy_rag.text.document import Chunk, Document, Span


@dataclass(frozen=True)
class Doubt:
    """One rule's finding, placed in its chunk."""

    address: Address
    page: Page
    chunk: int
    span: Span  # in the chunk
    suspicion: Suspicion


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
    quarantined: Collection[int] = (),
) -> Survey:
    directory = Directory(chunks, baseline, marked or {}, whole, quarantined)
    rules = Rules(directory)
    doubts: list[Doubt] = []
    for done, page in enumerate(in_turn(directory.pages)):
        if whole:
            progress.report("Checking links and accounts", done, len(directory.pages), "documents")
        doubts += doubts_on(page, rules)
    return Survey(directory, tuple(doubts))


def doubts_on(page: Page, rules: Rules) -> list[Doubt]:
    return [Doubt(one, page, *page.place(one.span), its) for one in page.addresses for its in rules.judge(one, page)]
