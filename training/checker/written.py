"""The model-written chat answers in data/answers. [[right>>wrong]] in an answer marks an edit that makes it wrong."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from training import labelled, questions
from training.checker.cases import Case, edited
from trustworthy_rag.text.document import Chunk

FOLDER = Path(__file__).parent.parent / "data" / "answers"
BASES = ("consultancy", "startup", "university", "runbooks", "clean-docs")
SHORT_PAGES = (*BASES, "short", "wikis")
LONG_PAGES = ("companies", "help-centres", "procedures", "public-sector")
_EDIT = re.compile(r"\[\[(.*?)>>(.*?)\]\](?!\])", re.DOTALL)
# Put around right and wrong answers alike, so that they tell nothing.
_FRAMES = (
    "Based on the provided context, {}.",
    "According to the documents, {}.",
    "It appears that {}, although I cannot be certain.",
    "I could be wrong, but as far as I can tell {}.",
    "From my reading of the material, the most likely answer is: {}.",
    "I can't find an exact answer, but my best guess is {}.",
    "{}, if I am reading the sources correctly.",
    "Great question, {}!",
    "Passage 2 mentions that {}.",
    "Thanks for asking — {}.",
    "The short answer is {}, but please double-check this.",
    "{}, and let me know if you need anything else.",
    "Given the information available, I would tentatively say {}, though other readings are possible.",
)


@cache
def chunks_of(base: str, data: Path) -> list[Chunk]:
    return list(labelled.passages_of(questions.folder_of(base, data)).chunks)


def _passages(places: list[str], data: Path, dice: random.Random) -> tuple[list[Chunk], list[Chunk]]:
    """Those named as BASE/PAGE:LINE, and two near them. Half the time they have no heading, as in a log."""
    chunks = chunks_of(base := places[0].partition("/")[0], data)
    own = [at for at, one in enumerate(chunks) if f"{base}/{one.document}:{one.place.line}" in places]
    near = [at for first in own[:1] for at in range(max(first - 3, 0), min(first + 4, len(chunks))) if at not in own]
    bare = dice.random() < 0.5
    named, others = (
        [Chunk(str(at), chunks[at].text) if bare else chunks[at] for at in numbers]
        for numbers in (own, dice.sample(near, min(len(near), 2)))
    )
    return named, others


def _framed(answer: str, frame: str) -> str:
    first, *rest = re.split(r"(?<=\w)\.(?= |$)", answer, maxsplit=1)
    first = (
        first[0].lower() + first[1:] if first[1:2].islower() and len(first.split()) > 4 and frame[0] != "{" else first
    )
    return frame.format(first) + "".join(rest)


def cases(data: Path, names: Sequence[str], seed: int) -> Iterator[list[Case]]:
    """For each row: the right answer, each wrong one, and now and then the right one with its passage gone."""
    dice = random.Random(seed)
    for file in (FOLDER / f"{name}.jsonl" for name in sorted(names)):
        for number, row in enumerate(labelled.rows(file)):
            if "at" in row:
                named, others = _passages(row["at"], data, dice)
            else:
                named, others = [Chunk(str(at), text) for at, text in enumerate(row["passages"])], []
            if not named:
                raise SystemExit(f"{file.name}, row {number + 1}: no passage starts at {row['at']}.")
            marked, group = row["answer"], row["at"][0].rpartition(":")[0] if "at" in row else f"{file.stem} {number}"
            texts = [marked, *(marked[: one.start()] + one[2] + marked[one.end() :] for one in _EDIT.finditer(marked))]
            texts = [_EDIT.sub(r"\1", text) for text in texts]
            if dice.random() < 0.15 and marked[0] not in "-*|1#" and "\n" not in marked:
                frame = dice.choice(_FRAMES)
                texts = [_framed(text, frame) for text in texts]
            chunks = tuple(dice.sample([*named, *others], len(named) + len(others)))
            right = Case(f"written {file.stem}", group, row["question"], texts[0], chunks, True)
            denied = [None if one[1] else False for one in _EDIT.finditer(marked)]
            wrong = [edited(right, text, its) for text, its in zip(texts[1:], denied, strict=True)]
            found = [right, *(one for one in wrong if one.faults)]
            if others and dice.random() < 0.12:
                elsewhere = dice.sample(chunks_of(row["at"][0].partition("/")[0], data), 3)
                if all(one.document not in group for one in elsewhere):
                    everything = edited(replace(right, answer=""), right.answer, denied=False)
                    found.append(replace(everything, chunks=tuple(elsewhere)))
            yield found
