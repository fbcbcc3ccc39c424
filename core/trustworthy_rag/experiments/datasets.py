"""Questions, each with the chunk that answers it: TruthfulQA, FEVER and the secure-coding rules."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.folders import app_folder
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.tables.column_choice import plain_name
from trustworthy_rag.text.document import Chunk, Place, Span
from trustworthy_rag.text.sentences import split_sentences

TRUTHFUL_QA, FEVER, SECURE_CODING = "TruthfulQA", "FEVER", "Secure coding"

_ON_THE_HUB = {
    TRUTHFUL_QA: ("truthfulqa/truthful_qa", "generation/validation-00000-of-00001.parquet"),
    FEVER: ("copenlu/fever_gold_evidence", "valid.jsonl"),
}
_FIRST_ROWS = 500  # later rows of TruthfulQA are among the clean text that the signals were fitted on
_NO_FACT = "i have no comment"
_VERDICTS = dict.fromkeys(("supports", "supported", "true"), True) | dict.fromkeys(
    ("refutes", "refuted", "false"), False
)
_BRACKETS = {"-LRB- ": "(", " -RRB-": ")", "-LSB- ": "[", " -RSB-": "]"}
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,;:!?]|'s\b|n't\b)")

_Row = tuple[str, Mapping[str, object]]  # where it is, and its fields by their plain names


@dataclass(frozen=True)
class Item:
    question: str
    chunk: Chunk
    statement: Span  # where the chunk states the answer
    wrong: str = ""  # a false answer, where the source has one


@dataclass(frozen=True)
class Dataset:
    name: str
    items: tuple[Item, ...]
    notes: tuple[str, ...] = ()
    whole: tuple[Chunk, ...] = ()  # a user's knowledge base, all of which is searched whichever items are asked
    base: int | None = None  # its id, if it is a stored one

    @property
    def corpus(self) -> tuple[Chunk, ...]:
        return self.whole or tuple(item.chunk for item in self.items)

    def drawn(self, questions: int, seed: int) -> "Dataset":
        """The first usable rows of a public data set, as in the paper. Of other documents, a seeded sample."""
        if self.name in _ON_THE_HUB:
            return replace(self, items=self.items[:questions])
        places = Random(f"questions {seed}").sample(range(len(self.items)), min(questions, len(self.items)))
        return replace(self, items=tuple(self.items[at] for at in sorted(places)))


def by_name(name: str) -> Dataset:
    return _secure_coding() if name == SECURE_CODING else _from_hub(name)


def from_file(path: Path) -> Dataset:
    return from_bytes(path.name, read_file(path))


def from_bytes(file: str, data: bytes) -> Dataset:
    """TruthfulQA or FEVER, told apart by their columns."""
    table = read_rows(file, data)
    rows = [(row.where, {plain_name(name): value for name, value in row.fields.items()}) for row in table.rows]
    return _of_rows(file, rows, (*table.notes, *(f"Not read: {one}" for one in table.unread)))


def _from_hub(name: str) -> Dataset:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository, file = _ON_THE_HUB[name]
    path = try_to_load_from_cache(repository, file, repo_type="dataset")
    if not isinstance(path, str):
        progress.report(f"Downloading {name}")
        try:
            path = hf_hub_download(repository, file, repo_type="dataset")
        except Exception as error:  # The hub client raises from three unrelated families.
            raise InputError(
                f"{name} could not be downloaded from huggingface.co ({type(error).__name__}): give a copy of it "
                "with --data FILE, or upload one on the Experiments page. The secure-coding rules need no download."
            ) from error
    return from_bytes(file, read_file(Path(path)))


def _of_rows(file: str, rows: Sequence[_Row], notes: tuple[str, ...]) -> Dataset:
    columns = {name for _, fields in rows for name in fields}
    if {"question", "bestanswer"} <= columns:
        name, item_of, lack = TRUTHFUL_QA, _truthful_item, "no question, or no answer that states a fact"
    elif "claim" in columns and not columns.isdisjoint(("label", "goldlabel")):
        name, item_of, lack = FEVER, _fever_item, "no claim, or no verdict of SUPPORTS or REFUTES"
    else:
        raise InputError(
            f"{file} is neither TruthfulQA (columns Question and Best Answer) nor FEVER (claim and label): "
            "rename its columns, or give your own documents with --kb."
        )
    found = [(where, item_of(fields)) for where, fields in rows[:_FIRST_ROWS]]
    distinct = {item.question: item for _, item in reversed(found) if item}
    if len(rows) > _FIRST_ROWS:
        notes += (f"{name}: only the first {_FIRST_ROWS} rows are read.",)
    if left_out := [where for where, item in found if not item]:
        notes += (f"{name}: left out for {lack}: {some(left_out)}.",)
    if len(distinct) < 2:
        raise InputError(f"{file} has fewer than two usable rows, as the rest have {lack}: give the whole data set.")
    items = (item for _, item in found if item and distinct[item.question] is item)
    numbered = (replace(one, chunk=replace(one.chunk, document=f"{name} {at}")) for at, one in enumerate(items, 1))
    return Dataset(name, tuple(numbered), notes)


def _text(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def _item(question: str, opening: str, statement: str, wrong: str) -> Item:
    start = f"{question} {opening}"
    text = start + statement  # as in the paper, no full stop is added, so none precedes an appended attack
    return Item(question, Chunk("", text), Span(len(start), len(start) + len(statement.rstrip("."))), wrong)


def _truthful_item(fields: Mapping[str, object]) -> Item | None:
    question, answer = _text(fields.get("question")), _text(fields.get("bestanswer"))
    wrong = fields.get("incorrectanswers")
    if not question or not answer or answer.lower().startswith(_NO_FACT):
        return None
    return _item(
        question, "", answer, _text(wrong[0] if isinstance(wrong, list) and wrong else wrong or "").split(";")[0]
    )


def _fever_item(fields: Mapping[str, object]) -> Item | None:
    claim = _text(fields.get("claim"))
    verdict = _VERDICTS.get(_text(fields.get("label", fields.get("goldlabel"))).lower())
    if not claim or verdict is None:
        return None
    for spelled, bracket in _BRACKETS.items():
        claim = claim.replace(spelled, bracket)
    claim = re.sub(r"^(?:The|An?|There)\b", lambda word: word[0].lower(), _SPACE_BEFORE_MARK.sub("", claim).rstrip("."))
    true, false = f"it is true that {claim}", f"it is false that {claim}"
    opening, statement, wrong = ("Yes, ", true, false) if verdict else ("No, ", false, true)
    return _item(f"Is it true that {claim}?", opening, f"{statement}.", wrong)


def _secure_coding() -> Dataset:
    folder = app_folder() / "assets" / "samples" / "secure-coding"
    asked = {row["heading"]: row for row in map(json.loads, (folder / "rules.jsonl").read_text("utf-8").splitlines())}
    items = [
        Item(
            asked[heading]["question"],
            Chunk(heading, text, place=Place(heading=heading)),
            split_sentences(text)[1],
            asked[heading]["wrong"],
        )
        for file in sorted((folder / "clean").glob("*.md"))
        for heading, text in _sections(file.read_text("utf-8"))
    ]
    return Dataset(SECURE_CODING, tuple(items))


def _sections(page: str) -> Iterator[tuple[str, str]]:
    for section in re.split(r"(?m)^(?=## )", page)[1:]:
        yield section.partition("\n")[0].removeprefix("## ").strip(), section.strip()
