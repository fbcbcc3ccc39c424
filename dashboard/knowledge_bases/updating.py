"""Changing a stored knowledge base: see what an update would do before it is made, or remove one document."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.components.stored_bases import start_import
from dashboard.knowledge_bases.importing import pick
from dashboard.shell import display, session, tasks
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import audits
from trustworthy_rag.services.stored import KnowledgeBase
from trustworthy_rag.services.updates import Choices, Differences, Update

_A_PAGE = 10
_MOST_OFFERED = 200
_WAYS = {True: "Keep them", False: "Remove them"}


def update_form(base: KnowledgeBase) -> None:
    form = f"update-{base.id}-{session.key_of('import')}"
    if not (picked := pick(form, base.origin)):
        return
    incoming, reading = picked
    update = partial(Update, _stored(base), reading)
    if not (choices := _choices(update, form)):
        return
    about = (form, incoming, base.revision, choices)
    if differences := tasks.needed("differences", lambda: update(choices).differences, about):
        _show(differences, form)
        label = f"Update, remove {len(differences.removed):,} and audit" if differences.removed else "Update and audit"
        if st.button(label, type="primary"):
            with display.errors_shown():
                start_import(base.name, replace(incoming, choices=choices), exist_ok=True)


def _stored(base: KnowledgeBase) -> Reading:
    return session.kept("stored", (base.id, base.revision), partial(session.workspace().bases.reading, base.id))


def _choices(update: "partial[Update]", form: str) -> Choices | None:
    """None while it is not known which stored file one of the new ones replaces."""
    label = "Stored files that this update lacks"
    choices = Choices(st.radio(label, _WAYS, format_func=_WAYS.__getitem__, horizontal=True, key=f"{form}-merge"))
    if folders := update(choices).folders:
        old, new = (name or "the top folder" for name in folders)
        display.show("line", f"These files lie in {new}, and the stored ones in {old}.")
        same = st.checkbox("They are the same documents, with the same decisions", True, key=f"{form}-folder")
        choices = replace(choices, follow_folder=same)
    namesakes = update(choices).namesakes
    places = st.session_state.setdefault(f"{form}-places", {})
    for file in sorted(namesakes)[display.paged(len(namesakes), _A_PAGE, f"{form}-namesakes")]:
        options = [*namesakes[file], file]
        titles = [*(f"Replaces {one_line(one)}" for one in namesakes[file]), "Is a new document"]
        index = options.index(places[file]) if places.get(file) in options else 0 if len(options) == 2 else None
        display.show("line", file, "has the name of a stored file in a folder.")
        title = st.selectbox("This file", titles, index, key=f"{form}-place-{file}", label_visibility="collapsed")
        places[file] = title and options[titles.index(title)]
    chosen = {file: places[file] for file, its in namesakes.items() if places.get(file) in (*its, file)}
    if waiting := [file for file, its in namesakes.items() if len(its) > 1 and file not in chosen]:
        display.notice("warn", f"Choose what {count(len(waiting), 'file')} above will replace.")
        return None
    return replace(choices, places=tuple(chosen.items()))


def _show(differences: Differences, form: str) -> None:
    kinds = {"Removed": differences.removed, "Changed": differences.changed, "Added": differences.added}
    added, changed, removed = (len(its) for its in reversed(kinds.values()))
    told = f"This update adds {count(added, 'document')}, changes {changed:,} and removes {removed:,}."
    display.notice("warn" if removed else "plain", f"{told} Unchanged: {differences.same:,}.")
    rows: Sequence[tuple[str, ...]] = [(kind, one.id, one.file) for kind, its in kinds.items() for one in its]
    if rows:
        shown = rows[display.paged(len(rows), _A_PAGE, f"{form}-differences")]
        display.show("table", ("Will be", "Document", "File"), shown)


def removal_form(base: KnowledgeBase) -> None:
    key = f"remove-{base.id}-{base.revision}"
    documents = {one.id: one for one in _stored(base).documents}
    if len(documents) > _MOST_OFFERED:
        words = st.text_input("Part of its name", key=f"{key}-words", help=f"The first {_MOST_OFFERED} are listed.")
        documents = {id: one for id, one in documents.items() if words.casefold() in f"{id} {one.file}".casefold()}
    chosen = st.selectbox("Document", list(documents)[:_MOST_OFFERED], None, one_line, key=key)
    if chosen in documents:
        text = documents[chosen].text
        display.show("line", documents[chosen].file, text[:300] + "…" * (len(text) > 300))
    st.caption("Your own files are not touched, so an update that holds the document brings it back.")
    if st.button("Remove and audit", type="primary", disabled=chosen not in documents) and chosen:
        with display.errors_shown():
            audits.start_removal(base.id, chosen, session.engine(), session.workspace())
            session.choose_base(base.id)
            st.switch_page("../pages/audit.py")
