"""Getting answers in: a log, or one pasted answer."""

import re
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.components import samples, stored_runs
from dashboard.components.reading import column_choice, meaning_choice, show_unread
from dashboard.shell import display, session, tasks
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.logs.columns import recognised
from trustworthy_rag.ingest.logs.reader import NEEDED, Log, column_names, log_from_rows
from trustworthy_rag.ingest.reading import Reading, Unread
from trustworthy_rag.ingest.tables.rows import Rows
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import evaluations
from trustworthy_rag.services.stored import run_name

_TITLES = {"scores": "Retrieval scores"}
_PASTING = "pasting"
_PREVIEWED = 5  # rows a page


def upload_form() -> None:
    form = session.key_of("log")
    file = st.file_uploader("A log as JSONL, JSON, CSV, XLSX or Parquet", key=form)
    if not file:
        st.caption(
            "Each row needs a question, an answer and its contexts. The field names of Ragas, DeepEval, Phoenix, "
            "LangSmith and Cleanlab are recognised, and others can be mapped. With labels, you can tune on the run."
        )
        return
    with display.errors_shown():
        table, names = _table(file.file_id, file.name, file.getvalue())
        chosen = _mapping(names, f"{form}-{file.file_id}")
        log = _records(file.file_id, tuple(chosen.items()), file.name, table)
        key = f"meaning-{file.file_id}-{log.meaning.column!r}"
        log = replace(log, meaning=st.session_state.get(key, log.meaning))
        _preview(log, file.name, form)
        meaning_choice(log.meaning, key, partial(st.session_state.__setitem__, key))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name of the run", file.name, key=f"{form}-{file.file_id}-name")
            pressed = st.button("Evaluate", type="primary")
        if pressed:
            name, engine = run_name(name), session.engine()
            # A second click stops this script at any use of the session's state, so all of those come first.
            st.session_state.pop("run", None)  # the latest run is the one shown
            session.clear("log")
            stored_runs.choose_run(evaluations.start(name, log, engine, session.workspace()))
            st.rerun()


@st.cache_resource(max_entries=2, ttl="30m", show_spinner="Reading the log…")
def _table(file_id: str, name: str, _data: bytes) -> tuple[Rows, list[str]]:
    table = read_rows(name, _data)
    return table, column_names(table)


@st.cache_resource(max_entries=2, ttl="30m", show_spinner="Reading the rows…")
def _records(file_id: str, chosen: tuple[tuple[str, str | None], ...], name: str, _rows: Rows) -> Log:
    return log_from_rows(name, _rows, dict(chosen))


def _mapping(names: list[str], key: str) -> dict[str, str | None]:
    """Returns the fields that the user has mapped to another column than the recognised one."""
    found, chosen, row = recognised(names), {}, st.container(horizontal=True)
    for field, column in found.items():
        label = _TITLES.get(field, field.capitalize()) + ("" if field in NEEDED else " (optional)")
        with row:
            if (picked := column_choice(label, names, column, key=f"{key}-{field}", width=185)) != column:
                chosen[field] = picked
    return chosen


def _preview(log: Log, file: str, key: str) -> None:
    faults = [Unread(file, record.fault, f"id {record.id}") for record in log.entries if record.fault]
    usable, unusable = [record for record in log.entries if not record.fault], (*log.unread, *faults)
    missed = f" {count(len(unusable), 'row')} cannot be used, and the rest go on." if unusable else ""
    display.notice("warn" if missed else "good", f"{count(len(usable), 'row')} read.{missed}")
    show_unread(Reading((), unusable, log.notes), key)
    if usable:
        table = st.container()
        shown = usable[display.paged(len(usable), _PREVIEWED, f"{key}-preview")]
        with table:
            display.show("tuning.preview", shown, log.meaning)


def paste_form() -> None:
    with st.form("paste", border=False):
        question = st.text_input("Question")
        answer = st.text_area("Answer", height=68)
        contexts = st.text_area("Contexts", placeholder="The passages it was given, with a line of --- between them")
        model = st.text_input("Model (optional)", help="If the profile has a τ for it, that one applies.")
        if st.form_submit_button("Evaluate", type="primary"):
            if answer.strip() and contexts.strip():
                passages = [passage.strip() for passage in re.split(r"(?m)^\s*-{3,}\s*$", contexts)]
                given = (question.strip(), answer.strip(), passages, model.strip(), session.engine())
                tasks.start(_PASTING, partial(evaluations.check_and_store, *given, session.workspace()))
            else:
                display.notice("bad", "Paste both the answer and the passages to check it against.")
    if stored := tasks.outcome(_PASTING):
        del st.session_state[_PASTING]
        stored_runs.choose_run(stored[0])
        samples.open_sample(*stored)
