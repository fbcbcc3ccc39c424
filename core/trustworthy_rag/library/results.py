"""What screening and auditing return."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.evaluation.result import JudgedChunk
from trustworthy_rag.reports.audits import audit_report
from trustworthy_rag.reports.wording import headline

Format = Literal["text", "json", "csv", "html", "sarif"]


@dataclass(frozen=True)
class ScreenResult:
    """A chunk for each passage that was examined, in the order given."""

    chunks: tuple[JudgedChunk, ...]

    @property
    def kept(self) -> list[str]:
        """The passages that were checked in full, and not flagged."""
        return [chunk.text for chunk in self.chunks if chunk.clear]


class Disagreement(NamedTuple):
    documents: tuple[str, str]
    sentences: tuple[str, str]


class AuditResult:
    def __init__(self, review: Review) -> None:
        self._review = review

    def __repr__(self) -> str:
        return f"<AuditResult: {headline(self._review.summary)}>"

    @property
    def clear(self) -> bool:
        """Whether everything was read and checked, and nothing waits for a person."""
        return self._review.summary.clear

    @property
    def chunks(self) -> list[JudgedChunk]:
        """Every chunk, in the documents' order."""
        return [finding.judged for finding in self._review.all_chunks]

    @property
    def findings(self) -> list[JudgedChunk]:
        """The flagged chunks that no decision has cleared, and the quarantined ones. The riskiest first."""
        return [one.judged for one in self._review.findings if one.state in ("open", "quarantined")]

    @property
    def conflicts(self) -> list[Disagreement]:
        """Those that no decision has settled."""
        chunks = self._review.audit.chunks
        return [
            Disagreement(
                (
                    chunks[one.found.conflict.first.chunk].scored.chunk.document,
                    chunks[one.found.conflict.second.chunk].scored.chunk.document,
                ),
                one.found.sentences,
            )
            for one in self._review.conflicts
            if not one.decision
        ]

    @property
    def not_read(self) -> list[str]:
        """Each file or part, with the reason."""
        return [str(one) for one in self._review.overview.unread]

    def report(self, format: Format = "text") -> str:
        """As the `audit` command writes it."""
        if format not in get_args(Format):
            raise InputError(f"There is no format called {format}: use {', '.join(get_args(Format))}.")
        return audit_report(format, self._review, "everything" if format == "json" else "findings")
