"""The fields of an OpenAI-compatible server, with its model list and a connection test."""

from typing import Any, Literal

import streamlit as st

from dashboard import display, session, waiting
from trustworthy_rag.engine import Engine
from trustworthy_rag.models.server import checked_url
from trustworthy_rag.settings import Key, Settings


def server_fields(job: Literal["llm", "embedding"], saved: Settings) -> dict[str, Any]:
    """The settings that the fields stand for. Raises InputError while the URL is not one."""
    url = st.text_input(
        "Server URL", getattr(saved, f"{job}_base_url") or "", placeholder="http://localhost:11434/v1", key=f"{job}_url"
    )
    if not url.strip():
        st.caption("OpenAI, Ollama, vLLM, or any other server with the OpenAI API.")
        return {f"{job}_base_url": None}
    url = checked_url(url)
    # The field belongs to its URL, so that a key typed for one server is not carried over to the next.
    secret = st.text_input("API key", type="password", key=f"{job}_secret_{url}", autocomplete="off").strip()
    chosen: dict[str, Any] = {f"{job}_base_url": url} | ({f"{job}_key": Key(url, secret)} if secret else {})
    trial = session.settings(**chosen)
    server = trial.llm_server() if job == "llm" else trial.embedding_server()
    assert server is not None
    has_key = "A key is set for this URL." if server.key else "No key is sent to this URL."
    st.caption(f"{has_key} A typed key stays in this tab. One from the environment goes only to the URL set there.")

    field, buttons = st.container(), st.container(horizontal=True)
    listing, test = f"{job}_models_{url}", f"{job}_test_{url}"
    if buttons.button("List its models"):
        waiting.start(listing, server.model_names)
    names = waiting.outcome(listing)
    if names is not None:
        st.caption(f"Models on this server: {len(names)}. Choose one above, or type its name.")
    current = getattr(saved, f"{job}_model") if url == getattr(saved, f"{job}_base_url") else None
    options = list(dict.fromkeys([*filter(None, [current]), *(names or [])]))
    chosen[f"{job}_model"] = field.selectbox(
        "Model",
        options,
        accept_new_options=True,
        placeholder="Choose or type a name",
        key=f"{job}_name_{url}_{bool(options)}",
    )
    if buttons.button("Test the connection"):
        engine = Engine(session.settings(**chosen, generator="server"))
        waiting.start(test, engine.try_generator if job == "llm" else engine.try_embedder)
    if said := waiting.outcome(test):
        display.notice("good", said)
    return chosen
