"""What auditing returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.reports.audits import audit_report, usual_detail
from trustworthy_rag.reports.wording import headline
from trustworthy_rag.verdict.result import JudgedChunk

Format = Literal["text", "json", "csv", "html", "sarif", "markdown"]


@dataclass(frozen=True)
class OpenConflict:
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
    def chunks(self) -> Sequence[JudgedChunk]:
        """Every chunk, in the documents' order."""
        return [finding.judged for finding in self._review.all_chunks]

    @property
    def findings(self) -> Sequence[JudgedChunk]:
        """The flagged chunks that no decision has cleared, and the quarantined ones. The riskiest first."""
        return [one.judged for one in self._review.findings if one.state in ("open", "quarantined")]

    @property
    def conflicts(self) -> Sequence[OpenConflict]:
        """Those that no decision has settled."""
        chunks = self._review.audit.chunks
        return [
            OpenConflict(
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
    def changes(self) -> Sequence[Change]:
        """Edits since the baseline that alter meaning, and that no decision has settled."""
        return [one.found.change for one in self._review.open_changes]

    @property
    def partly_checked(self) -> Sequence[JudgedChunk]:
        """Chunks in a language that the models do not read."""
        return [one.judged for one in self._review.partly_checked]

    @property
    def not_read(self) -> Sequence[str]:
        """Each file or part, with the reason."""
        return [str(one) for one in self._review.overview.unread]

    def report(self, format: Format = "text") -> str:
        """As the `audit` command writes it."""
        if format not in get_args(Format):
            raise InputError(f"There is no format called {format}: use {', '.join(get_args(Format))}.")
        return audit_report(format, self._review, usual_detail(format))
