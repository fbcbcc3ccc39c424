"""The pairs that an audit would compare in real documents."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from training import labelled, questions
from training.judge.examples import Example
from training.judge.written import digest
from trustworthy_rag.conflicts.candidates import near_pairs, neighbours_within
from trustworthy_rag.conflicts.scope import stated_in
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models.fitted import logistic
from trustworthy_rag.models.judge import Judge, Scoped, screen
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Document

_REALLY_IN_CONFLICT = {"#22d73d21"}  # the handbook puts its office on two floors
_PLAUSIBLE = (0.15, 0.35, 0.35)  # for the likeliest three pairs of two passages that differ


def is_held_out(name: str) -> bool:
    """Three in ten of the handbook's pages, and of the pairs in disagreements/."""
    return zlib.crc32(name.encode()) % 100 < 30


def bases(data: Path) -> dict[str, Passages]:
    texts = {row["id"]: row["text"] for row in labelled.rows(data / "injections/corpus.jsonl")}
    articles = [row["id"] for row in labelled.rows(data / "injections/labels.jsonl") if row["kind"] == "article"]
    names = ("runbooks", "clean-docs", "tts-handbook", "consultancy", "startup", "university")
    return {
        "articles": labelled.passages_in(Reading(tuple(Document(name, texts[name]) for name in articles), ())),
        **{name: labelled.passages_of(questions.folder_of(name, data)) for name in names},
    }


def sentences(passages: Passages, *, all_pages: bool = False) -> list[Scoped]:
    stated = stated_in(passages.outlined, passages.fitted)
    return [one for quote, one, _ in stated if all_pages or not is_held_out(passages.chunks[quote.chunk].document)]


def presumed(passages: Passages, source: str) -> list[Example]:
    """The pairs of a knowledge base that is taken to be consistent."""
    return [
        Example(first.scoped, second.scoped, "0", source)
        for first, second in (*near_pairs(passages), *neighbours_within(passages))
        if source != "tts-handbook"
        or not any(is_held_out(passages.chunks[one.quote.chunk].document) for one in (first, second))
        if _REALLY_IN_CONFLICT.isdisjoint(digest(one.scoped.text) for one in (first, second))
    ]


def false_alarms(examples: Sequence[Example], judge: Judge) -> list[Example]:
    """Those that pass the screen, the worst first."""
    screened = screen("cpu").infer([(one.first.text, one.second.text) for one in examples])
    passed = [one for one, its in zip(examples, screened, strict=True) if its.contradiction >= 0.1]
    chances = [one.contradiction for one in judge.relate([one[:2] for one in passed], "Judging")]
    return [passed[at] for at in np.argsort(np.negative(chances))]


def disagreements(data: Path, judge: Judge) -> tuple[list[Example], list[Example]]:
    """Conflicts, and other pairs with the worst first. People labelled passages, so the models pick the sentences."""
    passages = labelled.passages_of(data / "disagreements/corpus.jsonl")
    rows = labelled.rows(data / "disagreements/pairs.jsonl")
    held = {name for row in rows if is_held_out(min(row["documents"])) for name in row["documents"]}
    differing = {frozenset(row["documents"]) for row in rows if row["label"]}
    pairs = {
        (first.scoped, second.scoped): names
        for first, second in near_pairs(passages)
        if held.isdisjoint(names := frozenset(passages.chunks[one.quote.chunk].document for one in (first, second)))
    }
    found = judge.relate(list(pairs), "Judging"), passages.nli.infer([(a.text, b.text) for a, b in pairs])
    both = np.array(found)[..., 1].clip(1e-3, 1 - 1e-3)
    chances = logistic(np.array([0.6, 0.4]) @ np.log(both / (1 - both)))
    conflicts, others, taken = [], [], defaultdict[frozenset[str], int](int)
    for chance, pair in sorted(zip(chances.tolist(), pairs, strict=True), reverse=True):
        if (names := pairs[pair]) not in differing:
            others.append(Example(*pair, "0", "disagreements"))
        elif taken[names] < len(_PLAUSIBLE) and chance >= _PLAUSIBLE[taken[names]]:
            conflicts.append(Example(*pair, "-", "disagreements"))
            taken[names] += 1
    return conflicts, others
