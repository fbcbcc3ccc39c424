"""A form for any source of documents, drawn from the source's options."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.sources import SOURCES
from trustworthy_rag.ingest.sources.source import Option, Source, StoredSource, is_uploaded, options_of


def source_form(form: str, before: StoredSource) -> Source | None:
    """None until it has been filled in."""
    offered = {one.kind: one for one in SOURCES if is_uploaded(one) or not session.shared()}
    last = before.kind if before.kind in offered else SOURCES[0].kind
    kind = st.segmented_control(
        "From", offered, format_func=lambda one: offered[one].label, key=f"{form}-way", required=True, default=last
    )
    source = offered.get(kind, SOURCES[0])  # a browser can send any value
    key, options = f"{form}-{source.kind}", options_of(source)
    earlier = before.options if before.kind == source.kind else {}
    if any(option.kind == "secret" for option in options.values()):
        with st.form(key, border=False):  # so that no half-typed password reaches a server
            given = _fields(options, earlier, key)
            if st.form_submit_button("Connect and read"):
                st.session_state.pop("preview", None)
                st.session_state[f"{key}-sent"] = True
        if not st.session_state.get(f"{key}-sent"):
            return None
    else:
        given = _fields(options, earlier, key)
    if any(option.required and name not in given for name, option in options.items()):
        return None
    with display.errors_shown():
        made = source(**given)
        for name, option in options.items():
            if option.kind == "secret" and getattr(made, name) != given.get(name, ""):
                raise InputError(f"A field holds a {name}, which would stay on the screen: move it to its own field.")
        return made
    return None


def _fields(options: Mapping[str, Option], earlier: Mapping[str, Any], key: str) -> dict[str, Any]:
    """The values of those that are filled in."""
    columns, values = st.columns(min(len(options), 2)), {}
    for place, (name, option) in enumerate(options.items()):
        with columns[place % 2]:
            values[name] = _field(option, earlier.get(name, ""), f"{key}-{name}")
    return {name: value for name, value in values.items() if value}


def _field(option: Option, earlier: Any, key: str) -> object:
    if option.kind == "text":
        return st.text_input(option.label, earlier, key=key, placeholder=option.placeholder)
    if option.kind == "secret":
        return st.text_input(option.label, key=key, type="password", autocomplete="off", help="It is never stored.")
    if option.kind == "lines":
        typed = st.text_area(option.label, "\n".join(earlier), key=key, height=68, placeholder=option.placeholder)
        return tuple(filter(None, map(str.strip, typed.splitlines())))
    files = st.file_uploader(
        option.label, accept_multiple_files="directory" if option.kind == "folder" else True, key=key
    )
    return tuple((file.name, file.getvalue()) for file in files)
