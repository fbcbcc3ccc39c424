"""What an analyst leaves with: a report, and what it takes to mend the knowledge base."""

from functools import partial

import streamlit as st

from dashboard.audit.triage import Triage
from dashboard.shell import session
from dashboard.shell.display import download, downloads
from trustworthy_rag.reports import remedies
from trustworthy_rag.reports.audit_wording import Detail
from trustworthy_rag.reports.audits import audit_report
from trustworthy_rag.services.exports import cleaned_base

_DETAILS: dict[Detail, tuple[str, str]] = {
    "summary": ("Summary only", "Counts and settings. Quotes no page."),
    "findings": ("Findings only", "Quotes what was flagged, in conflict or changed."),
    "everything": ("Everything", "Quotes every chunk."),
}


def show_export(triage: Triage) -> None:
    review = triage.review
    st.subheader("Report")
    captions = [caption for _, caption in _DETAILS.values()]
    detail = st.radio("What it holds", _DETAILS, 1, lambda name: _DETAILS[name][0], captions=captions, horizontal=True)
    with st.container(horizontal=True):
        report = partial(
            audit_report, review=review, detail=detail, when=triage.run.created, changed=not triage.current
        )
        downloads(report, ("html", "markdown", "json", "csv", "sarif"), triage.file_stem("audit"))

    st.subheader("Mend your own system")
    st.caption(
        "These follow your decisions: open findings are left in. The cleaned copy is a ZIP of the documents, "
        "without quarantined text and with rejected changes put back. What was not read is not in it."
    )
    cleaned = partial(cleaned_base, triage.base.id, review, session.workspace())
    with st.container(horizontal=True):
        download("Fix list", partial(remedies.fix_list, review), triage.file_name("fix-list", "csv"))
        download("Ids to block", partial(remedies.ids_to_block, review), triage.file_name("ids-to-block", "txt"))
        download("Cleaned knowledge base", cleaned, triage.file_name("cleaned", "zip"), disabled=not triage.current)
