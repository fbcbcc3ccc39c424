"""Getting documents in: choose a source, see what was read, and store it."""

from functools import partial

import streamlit as st

from dashboard.components.reading import column_choice, show_unread
from dashboard.components.stored_bases import start_import
from dashboard.knowledge_bases.source_form import source_form
from dashboard.shell import display, session, tasks
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.reading import Columns, Reading, Table
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.services.stored import Origin

_A_PAGE = 10


def create_form() -> None:
    form = f"new-{session.key_of('import')}"
    name = st.text_input("Name", key=f"{form}-name", placeholder="Team wiki")
    picked = pick(form, Origin())
    if st.button("Create and audit", type="primary", disabled=not picked) and picked:
        with display.errors_shown():
            start_import(name, picked[0], exist_ok=False)


def pick(form: str, before: Origin) -> tuple[Import, Reading] | None:
    """None until something readable is chosen."""
    if not (source := source_form(form, before.source)):
        return None
    columns: dict[str, Columns] = st.session_state.setdefault(f"{form}-columns", dict(before.columns))
    picked = Import(source, dict(columns), Exclusions(before.exclude))
    reading: Reading | None = tasks.needed(
        "preview", partial(source.read, picked.columns, picked.exclude), (form, picked)
    )
    if reading:
        _preview(reading, columns, form)
    return (picked, reading) if reading and reading.documents else None


def _preview(reading: Reading, columns: dict[str, Columns], form: str) -> None:
    missed = f" Not read: {len(reading.unread):,}." if reading.unread else ""
    display.notice("warn" if missed else "good", f"{count(len(reading.documents), 'document')} read.{missed}")
    show_unread(reading, form)
    for table in reading.tables[display.paged(len(reading.tables), _A_PAGE, f"{form}-tables")]:
        with st.container(border=True):
            _column_choice(table, columns, f"{form}-{table.key}")


def _column_choice(table: Table, columns: dict[str, Columns], key: str) -> None:
    def changed() -> None:
        columns[table.key] = Columns(tuple(st.session_state[f"{key}-text"]), st.session_state[f"{key}-id"])

    display.show("line", table.key, "Other columns are kept as metadata.")
    left, right = st.columns(2)
    left.multiselect(
        "Text columns", table.names, table.columns.text, format_func=one_line, key=f"{key}-text", on_change=changed
    )
    with right:
        column_choice(
            "Id column", table.names, table.columns.id, "(the row number)", key=f"{key}-id", on_change=changed
        )
