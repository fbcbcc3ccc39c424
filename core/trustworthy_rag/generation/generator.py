"""What a generator is."""

from collections.abc import Sequence
from typing import Protocol

NO_ANSWER = "I can't find the answer in the documents."


class Generator(Protocol):
    @property
    def name(self) -> str:
        """Shown beside each answer."""

    def answer(self, question: str, passages: Sequence[str]) -> str:
        """Raises ModelError, with the cause and the mend, where it has no whole answer."""
