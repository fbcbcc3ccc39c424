"""Getting documents in: choose files, a path or a table, see what was read, and store it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import streamlit as st

from dashboard.shell import display, session, tasks
from trustworthy_rag.audit.evidence import Overview
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_paths, read_uploads
from trustworthy_rag.ingest.listing import DatabaseTable
from trustworthy_rag.ingest.reading import Columns, Reading, Table
from trustworthy_rag.ingest.samples import DEFAULT_SAMPLE, SAMPLES
from trustworthy_rag.ingest.sources import postgres
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import audits
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase, Origin
from trustworthy_rag.workspace.workspace import Workspace

Read = Callable[[Mapping[str, Columns]], Reading]
_A_PAGE = 10
_FILES, _FOLDER, _PATH, _DATABASE = "Files or a ZIP", "A folder", "A path on this computer", "PostgreSQL"


def create_form() -> None:
    form = f"new-{st.session_state.get('imports', 0)}"
    name = st.text_input("Name", key=f"{form}-name", placeholder="Team wiki")
    picked = _pick(form, Origin())
    if st.button("Create and audit", type="primary", disabled=not picked):
        with display.errors_shown():
            bases = Workspace().bases
            if bases.named(name):
                raise InputError(f"There is already a knowledge base called {name}: update it, or choose another name.")
            _import(session.engine(), bases.open(name).id, picked, merge=False)


def update_form(base: KnowledgeBase) -> None:
    form = f"update-{base.id}-{st.session_state.get('imports', 0)}"
    picked = _pick(form, base.origin)
    ways = {False: "Replace all its documents", True: "Add these files, in place of any with the same name"}
    merge = st.radio("What to do with them", ways, format_func=ways.__getitem__, key=f"{form}-merge")
    if st.button("Update and audit", type="primary", disabled=not picked):
        with display.errors_shown():
            _import(session.engine(), base.id, picked, merge=merge)


def sample_offer() -> None:
    if st.button("Audit the sample", icon=":material/science:"):
        engine, base = session.engine(), Workspace().bases.open("Secure coding sample")
        _start_import(engine, base.id, SAMPLES[DEFAULT_SAMPLE].read, Origin())
        st.switch_page("../pages/audit.py")


def _import(engine: Engine, base: int, picked: tuple[Read, Origin] | None, *, merge: bool) -> None:
    assert picked is not None
    read, origin = picked
    _start_import(engine, base, partial(read, origin.columns), origin, merge=merge)
    st.session_state["imports"] = st.session_state.get("imports", 0) + 1  # new keys empty the form
    st.switch_page("../pages/audit.py")


def _start_import(
    engine: Engine, base: int, read: Callable[[], Reading], origin: Origin, *, merge: bool = False
) -> None:
    """Reads, stores and audits in the background.

    Make the engine first. A second click stops the script at any use of the session, which would leave a base empty.
    """
    workspace = Workspace()

    def work() -> None:
        if merge:
            audits.add_files(base, read(), origin, engine, workspace)
        else:
            audits.store(base, read(), origin, engine, workspace)
        audits.audit_stored(base, engine, workspace)

    workspace.jobs.start(base, work)
    session.choose_base(base)


def _pick(form: str, before: Origin) -> tuple[Read, Origin] | None:
    """None until something readable is chosen."""
    ways = [_FILES, _FOLDER] if session.shared() else [_FILES, _FOLDER, _PATH, _DATABASE]
    last = _DATABASE if before.database else _PATH if before.paths else _FILES
    way = st.segmented_control("From", ways, key=f"{form}-way", required=True, default=last if last in ways else _FILES)
    way = way if way in ways else _FILES  # a browser can send any value
    read: Read
    paths: tuple[str, ...] = ()
    database = None
    chosen: tuple[object, ...]
    if way == _DATABASE:
        if not (located := _database_fields(form, before.database)):
            return None
        database, chosen = located[0], (located[0], hash(located[1]))
        read = partial(postgres.read_table, *located)
    elif way == _PATH:
        typed = st.text_area(
            "Files, folders or ZIPs, one a line", "\n".join(before.paths), key=f"{form}-paths", height=68
        )
        lines = (line.strip().strip('"') for line in typed.splitlines())  # Windows copies a path in quotes
        paths = tuple(str(Path(line).expanduser().absolute()) for line in lines if line)
        chosen = paths
        read = partial(read_paths, [Path(path) for path in paths])
    else:
        files = st.file_uploader(
            "TXT, Markdown, reStructuredText, HTML, PDF, DOCX, CSV, TSV, XLSX, JSON or JSONL",
            accept_multiple_files="directory" if way == _FOLDER else True,
            key=f"{form}-{way}",
        )
        chosen = tuple(file.file_id for file in files)
        # As with a path, a file is named from inside the folder, so that a renamed export still updates the old one.
        named = [
            (file.name.partition("/")[2] or file.name if way == _FOLDER else file.name, file.getvalue())
            for file in files
        ]
        read = partial(read_uploads, named)
    if not chosen:
        return None
    columns: dict[str, Columns] = st.session_state.setdefault(f"{form}-columns", dict(before.columns))
    reading: Reading | None = tasks.needed("preview", partial(read, dict(columns)), (form, chosen, dict(columns)))
    if reading:
        _preview(reading, columns, form)
    return (read, Origin(paths, dict(columns), database=database)) if reading and reading.documents else None


def _database_fields(form: str, before: DatabaseTable | None) -> tuple[DatabaseTable, str | None] | None:
    """None until they have been sent. A form, so that no half-typed password reaches a server."""
    with st.form(f"{form}-database", border=False):
        left, right = st.columns([3, 2])
        url = left.text_input(
            "Database URL", before.url if before else "", placeholder="postgresql://reader@localhost:5432/wiki"
        )
        typed = right.text_input("Password", type="password", autocomplete="off", help="It is never stored.")
        table = left.text_input("Table", before.table if before else "", placeholder=postgres.LANGCHAIN_TABLE)
        collection = right.text_input("LangChain collection", before.collection if before else "", placeholder="All")
        if st.form_submit_button("Read the table"):
            st.session_state.pop("preview", None)
            st.session_state[f"{form}-sent"] = True
    if st.session_state.get(f"{form}-sent"):
        with display.errors_shown():
            source, in_the_url = postgres.locate(url, table, collection)
            if in_the_url:
                raise InputError("The URL holds a password, which would stay on the screen: move it to its own field.")
            return source, typed or None
    return None


def _preview(reading: Reading, columns: dict[str, Columns], form: str) -> None:
    missed = f" Not read: {len(reading.unread):,}." if reading.unread else ""
    display.notice("warn" if missed else "good", f"{count(len(reading.documents), 'document')} read.{missed}")
    show_unread(reading, form)
    for table in reading.tables[display.paged(len(reading.tables), _A_PAGE, f"{form}-tables")]:
        with st.container(border=True):
            _column_choice(table, columns, f"{form}-{table.key}")


def show_unread(reading: Reading | Overview, key: str, all_read: str = "") -> None:
    if all_read and not reading.unread:
        display.notice("good", all_read)
    if reading.unread:
        display.show("unread", reading.unread[display.paged(len(reading.unread), 2 * _A_PAGE, f"{key}-unread")])
    for note in reading.notes[display.paged(len(reading.notes), _A_PAGE, f"{key}-notes")]:
        display.show("line", "", note)


def _column_choice(table: Table, columns: dict[str, Columns], key: str) -> None:
    def changed() -> None:
        columns[table.key] = Columns(tuple(st.session_state[f"{key}-text"]), st.session_state[f"{key}-id"])

    display.show("line", table.key, "Other columns are kept as metadata.")
    left, right = st.columns(2)
    left.multiselect(
        "Text columns", table.names, table.columns.text, format_func=one_line, key=f"{key}-text", on_change=changed
    )
    ids = [None, *table.names]
    right.selectbox(
        "Id column",
        ids,
        ids.index(table.columns.id),
        lambda name: one_line(name or "(the row number)"),
        key=f"{key}-id",
        on_change=changed,
    )
