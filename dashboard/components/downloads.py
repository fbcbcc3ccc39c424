"""An answer as a file, which says where it came from."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.shell import display
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.verdict.result import Result
from trustworthy_rag.workspace import provenance
from trustworthy_rag.workspace.workspace import Workspace


def of_answer(result: Result) -> None:
    evidence = provenance.checked(result.evidence, Workspace().bases)
    if made := evidence.provenance:
        stem = file_stem(made.knowledge_base, f"answer-{evidence.id}", made.asked_at, changed=made.changed)
    else:
        stem = file_stem(f"answer {evidence.id}", "", None)  # the id is a log's
    with st.container(horizontal=True):
        for format in ("html", "json"):
            display.download(format.upper(), partial(_report, format, result), f"{stem}.{format}")


def _report(format: str, result: Result) -> str:
    """Checked at the click, since another tab may have changed the knowledge base after the page was drawn."""
    return answers_report(format, [replace(result, evidence=provenance.checked(result.evidence, Workspace().bases))])
