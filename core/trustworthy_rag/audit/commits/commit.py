"""What git says of an audit's findings. It is kept apart from the documents, so a new commit changes none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from trustworthy_rag.evidence.chunks import Quote

State = Literal["committed", "uncommitted", "untracked", "shallow", "unknown"]
Of = Literal["lines", "file", "removal"]

_NOBODY = {
    "uncommitted": "Not committed",
    "untracked": "Not tracked by git",
    "shallow": "Last commit not known: it lies beyond this shallow clone",
    "unknown": "Last commit not found",
}
_NAMED = {"lines": "Last commit", "file": "The file's last commit", "removal": "Removed in commit"}


@dataclass(frozen=True)
class LastCommit:
    """The other fields are None unless its state is committed."""

    state: State
    of: Of | None = None
    commit: str | None = None
    author: str | None = None
    email: str | None = None
    date: str | None = None  # ISO 8601, in the author's time zone

    def __str__(self) -> str:
        if not (self.commit and self.of):
            return f"{_NOBODY[self.state]}."
        return f"{_NAMED[self.of]} {self.commit[:10]} on {(self.date or '')[:10]}, by {self.signed}."

    @property
    def signed(self) -> str:
        return f"{self.author} <{self.email}>" if self.commit else ""


@dataclass(frozen=True)
class Commits:
    heads: Mapping[str, str] = field(default_factory=dict)  # each checkout's commit when its files were read
    chunks: Mapping[int, LastCommit] = field(default_factory=dict)
    quotes: Mapping[str, LastCommit] = field(default_factory=dict)  # of the sentences in conflict

    def of_quote(self, quote: Quote) -> LastCommit | None:
        return self.quotes.get(quote_key(quote))


def quote_key(quote: Quote) -> str:
    return f"{quote.chunk}:{quote.span.start}:{quote.span.end}"
