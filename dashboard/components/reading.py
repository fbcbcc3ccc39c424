"""What reading a file gave: the parts that were not read, and what its labels mean."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from dashboard.shell import display
from trustworthy_rag.audit.evidence import Overview
from trustworthy_rag.ingest.logs.labels import Meaning
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.reports.visible import one_line

_A_PAGE = 10


def show_unread(reading: Reading | Overview, key: str, all_read: str = "") -> None:
    if all_read and not reading.unread:
        display.notice("good", all_read)
    if reading.unread:
        display.show("unread", reading.unread[display.paged(len(reading.unread), 2 * _A_PAGE, f"{key}-unread")])
    for note in reading.notes[display.paged(len(reading.notes), _A_PAGE, f"{key}-notes")]:
        display.show("line", "", note)


def meaning_choice(meaning: Meaning, key: str, change: Callable[[Meaning], None]) -> None:
    if not meaning.values:
        return
    box = f"{key}-bad"
    st.session_state[box] = list(meaning.bad)
    display.show("line", str(meaning))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect(
            "Labels that mean bad",
            meaning.values,
            format_func=one_line,
            key=box,
            on_change=lambda: change(meaning.with_bad(st.session_state[box])),
        )
        st.button("Flip", key=f"{key}-flip", icon=":material/swap_horiz:", on_click=change, args=(meaning.flipped(),))


def column_choice(
    label: str, names: Sequence[str], chosen: str | None, none: str = "(no column)", **widget: Any
) -> str | None:
    options = [None, *names]
    return st.selectbox(label, options, options.index(chosen), lambda name: one_line(name or none), **widget)
