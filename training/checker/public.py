"""The answers that people labelled: answers/ and grounding/ in the data folder."""

from collections import defaultdict
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from training import labelled
from training.checker.cases import Case, edited
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.sentences import split_sentences

GROUNDING = ("cited-claim", "edited-summary", "expert-claim", "from-json")


def cases(folder: Path) -> list[Case]:
    records = {row["id"]: row for row in labelled.rows(folder / "records.jsonl")}
    return [
        Case(
            row["kind"],
            str(row["source"]),
            (record := records[row["id"]])["question"],
            record["answer"],
            tuple(Chunk(str(at), text) for at, text in enumerate(record["contexts"])),
            not row["label"],
            tuple(Span(*one) for one in row.get("spans", ())),
        )
        for row in labelled.rows(folder / "labels.jsonl")
    ]


def with_edits_found(summaries: list[Case]) -> list[Case]:
    """A faulty summary is an edit of a sound one. Where one sentence is new, the fault lies in its changed words."""
    sound: dict[str, list[Case]] = defaultdict(list)
    for one in summaries:
        sound[one.group] += [one] * one.sound
    found = [one for one in summaries if one.sound]
    for one in (its for its in summaries if not its.sound and sound[its.group]):
        new = [
            span
            for span in split_sentences(one.answer)
            if not any(span.of(one.answer) in other.answer for other in sound[one.group])
        ]
        if len(new) == 1:
            words = one.answer.split()
            nearest = max(sound[one.group], key=lambda its: SequenceMatcher(None, its.answer.split(), words).ratio())
            case = edited(nearest, one.answer)
            found.append(replace(case, faults=tuple(filter(new[0].overlaps, case.faults)) or (new[0],)))
    return found
