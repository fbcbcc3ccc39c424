"""Reports that need more of the workspace than a page holds. Each looks at it anew, since a download can come late."""

from dataclasses import replace

from trustworthy_rag.audit.evidence import AuditedDocument
from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.cleaned_zip import cleaned_zip
from trustworthy_rag.services.provenance import checked
from trustworthy_rag.verdict.result import Result
from trustworthy_rag.workspace.workspace import Workspace


def answer_report(format: str, result: Result, workspace: Workspace) -> str:
    return answers_report(format, [replace(result, evidence=checked(result.evidence, workspace))])


def stored_evidence(key: int, workspace: Workspace) -> Evidence:
    return checked(workspace.answers.get(key).evidence, workspace)


def cleaned_base(base: int, review: Review, workspace: Workspace, baseline: Reading | None = None) -> bytes:
    """`baseline` is what the audit was compared with, if that was not the approved state."""
    reading = workspace.bases.reading(base)
    if tuple(map(AuditedDocument.of, reading.documents)) != review.overview.documents:
        raise InputError("The knowledge base has changed since this audit: audit it again.")
    return cleaned_zip(reading, review, baseline.documents if baseline else workspace.bases.baseline(base) or ())
