"""Measures what the calibration's figures leave out: roles, greetings and marked words."""

import random
from collections import Counter
from pathlib import Path

from training import labelled
from training.checker import roles
from training.checker.cases import Case, marks_of
from training.fit_support import drawn
from trustworthy_rag import check
from trustworthy_rag.claims.roles import IN_DOUBT
from trustworthy_rag.models.checker import checker


def of_roles() -> None:
    sentences = roles.written(roles.HELD_OUT)
    chances = checker("cpu").roles([one.text for one in sentences])
    aside = Counter(one.role for one, its in zip(sentences, chances, strict=True) if its["claim"] < IN_DOUBT)
    for role, number in Counter(one.role for one in sentences).items():
        print(f"{role}: {aside[role]} of {number} set aside", flush=True)


def of_greetings(data: Path) -> None:
    """Each answer gets a pleasantry before or after it, from the writer whom nothing was fitted on."""
    dice, rows = random.Random(0), labelled.rows(data / "handbooks" / "tts-handbook" / "answers.jsonl")
    pleasantries = [
        one.text for one in roles.written(roles.HELD_OUT) if one.role == "pleasantry" and one.text[-1] in ".!?"
    ]
    changed = 0
    for row, added in zip(rows, dice.choices(pleasantries, k=len(rows)), strict=True):
        answers = row["answer"], "\n\n".join(dice.sample([added, row["answer"]], 2))
        changed += len({check(row["question"], answer, row["contexts"]).verdict for answer in answers}) > 1
    print(f"verdicts that a pleasantry changes: {changed} of {len(rows)}", flush=True)


def of_marks(cases: list[Case]) -> None:
    """Of the faulty claims that are caught, how many have a marked word in the labelled fault."""
    found: Counter[tuple[str, bool]] = Counter()
    for case in cases:
        for claim in check(case.question, case.answer, [one.text for one in case.chunks]).claims:
            if claim.unsupported and (faults := marks_of(case, claim.text, claim.span)):
                found[case.source.split()[0], any(a.overlaps(b) for a in claim.unsupported for b in faults)] += 1
    for source in dict.fromkeys(source for source, _ in found):
        print(f"{source}: marks on the fault in {found[source, True]} of {found[source, True] + found[source, False]}")


if __name__ == "__main__":
    folder = labelled.data_folder(__doc__)
    of_roles()
    of_greetings(folder)
    of_marks([one for one in drawn(folder) if one.faults][::2])
