"""A pair of sentences to learn from."""

from typing import NamedTuple

from trustworthy_rag.models.judge import AGREES, APART, CONFLICTS, Scoped

# The classes that a mark allows.
ALLOWED = {
    "+": (AGREES,),
    "~": (APART,),
    "-": (CONFLICTS,),
    "0": (AGREES, APART),  # from documents that are taken as consistent
    "=": (AGREES,),  # an edit that keeps the meaning
    "!": (APART, CONFLICTS),  # one that does not
}


class Example(NamedTuple):
    first: Scoped
    second: Scoped
    mark: str
    source: str

    @property
    def is_edit(self) -> bool:
        return self.first.path is None
