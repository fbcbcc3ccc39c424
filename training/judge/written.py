"""The model-written and model-labelled families in data/conflicts.

A line is `MARK path :: context :: sentence`, and is labelled against the last line marked @. A real sentence is named
by `#digest`. In the files of edits a line has no scope, and an empty edit stands for the sentence's removal.
"""

import hashlib
import random
from collections.abc import Iterator, Mapping
from pathlib import Path

from training.judge.examples import Example
from trustworthy_rag.models.judge import Scoped

FOLDER = Path(__file__).parent.parent / "data" / "conflicts"


def digest(text: str) -> str:
    return "#" + hashlib.sha256(text.encode()).hexdigest()[:8]


def examples(real: Mapping[str, Scoped], dice: random.Random) -> Iterator[Example]:
    """`real` has the real sentences by digest."""
    for file in sorted(FOLDER.glob("*.txt")):
        families: list[list[tuple[str, Scoped]]] = []
        for line in filter(None, file.read_text(encoding="utf-8").splitlines()):
            mark, text = line[0], line[1:].strip()
            *scope, text = map(str.strip, text.split("::", 2))
            families += [[]] * (mark == "@")
            families[-1].append((mark, real[text] if len(text) == 9 and text[0] == "#" else Scoped(text, *scope)))
        for (_, anchor), *others in families:
            yield from (Example(anchor, other, mark, file.stem) for mark, other in others)
            for mark, other in others:
                if mark == "-" and dice.random() < 0.2:  # as if it stood in the same paragraph
                    beside = Scoped(other.text, anchor.path, dice.choice([anchor.text, anchor.context]))
                    yield Example(anchor, beside, mark, file.stem)
