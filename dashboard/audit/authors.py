"""Narrowing the findings to one author's, for documents from a git checkout."""

from streamlit.delta_generator import DeltaGenerator

from dashboard.audit.triage import Triage
from trustworthy_rag.audit.commits.authors import authors_of
from trustworthy_rag.reports.visible import one_line


def author_choice(triage: Triage, column: DeltaGenerator) -> str:
    """Empty for any. The choice holds for findings, conflicts and changes alike."""
    review = triage.review
    authors = authors_of([*review.findings, *review.partly_checked, *review.page_pairs, *review.edits], review)
    key = f"filter-{triage.base.id}-author"
    return column.selectbox("Author", authors, None, one_line, placeholder="Anyone", key=key) or ""
