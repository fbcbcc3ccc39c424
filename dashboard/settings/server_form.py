"""The fields of an OpenAI-compatible server, with its model list and a connection test."""

from typing import Any, Literal

import streamlit as st

from dashboard.settings import fields
from dashboard.shell import display, session, tasks
from trustworthy_rag.models.server import checked_url
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.settings import MOST_SECONDS, MOST_TOKENS, Key, Settings


def server_fields(job: Literal["llm", "embedding"], saved: Settings, others: dict[str, Any]) -> dict[str, Any]:
    """The settings that the fields stand for, beside `others`. Raises InputError while the URL is not one."""
    saved_url = getattr(saved, f"{job}_base_url") or ""
    url = st.text_input("Server URL", placeholder="http://localhost:11434/v1", key=fields.key(f"{job}_url", saved_url))
    model_key = fields.key(f"{job}_name", (getattr(saved, f"{job}_model") or "") if saved_url else "")
    model = st.text_input("Model", placeholder="Type its name, or list the server's models", key=model_key)
    chosen: dict[str, Any] = {f"{job}_model": model.strip() or None}
    with st.container(horizontal=True):
        if job == "llm" or others["generator"] != "server":  # one timeout holds for both servers
            chosen["llm_timeout"] = st.number_input(
                "Timeout, in seconds",
                min(1.0, float(saved.llm_timeout)),
                float(MOST_SECONDS),
                step=10.0,
                format="%g",
                key=fields.key("llm_timeout", float(saved.llm_timeout)),
                help="For each request to a server. One that times out is sent once more.",
            )
        if job == "llm":
            chosen["llm_max_tokens"] = st.number_input(
                "Longest answer, in tokens",
                1,
                MOST_TOKENS,
                step=256,
                key=fields.key("llm_max_tokens", saved.llm_max_tokens),
                help="A model's reasoning counts too.",
            )
    if not url.strip():
        st.caption("OpenAI, Ollama, vLLM, or any other server with the OpenAI API.")
        return chosen | {f"{job}_base_url": None}
    url = checked_url(url)
    # The field belongs to its URL, so that a key typed for one server is not carried over to the next.
    secret = st.text_input("API key", type="password", key=f"{job}_secret_{url}", autocomplete="off").strip()
    chosen |= {f"{job}_base_url": url} | ({f"{job}_key": Key(url, secret)} if secret else {})
    trial = session.settings(**(others | chosen | {"generator": "server"}))
    server = trial.llm_server() if job == "llm" else trial.embedding_server()
    assert server is not None
    has_key = "A key is set for this URL." if server.key else "No key is sent to this URL."
    st.caption(f"{has_key} A typed key stays in this tab. One from the environment goes only to the URL set there.")

    listing, test, tested = f"{job}_models", f"{job}_test", (server, chosen)
    with st.container(horizontal=True):
        if st.button("List its models", key=f"{listing}_button"):
            tasks.start(listing, server.model_names, url)
        if st.button("Test the connection", key=f"{test}_button"):
            engine = Engine(trial)
            tasks.start(test, engine.try_generator if job == "llm" else engine.try_embedder, tested)
    with st.container():
        if (names := tasks.outcome(listing, url, server.model_names)) is not None:
            _model_list(names, model_key)
    if said := tasks.outcome(test, tested):
        display.notice("good", said)
    return chosen


def _model_list(names: list[str], field: str) -> None:
    """Only a pick changes the model's field."""
    box = f"{field}-listed"

    def picked() -> None:
        st.session_state[field], st.session_state[box] = st.session_state[box] or st.session_state[field], None

    label = f"Models on this server: {len(names)}"
    st.selectbox(label, names, None, one_line, key=box, on_change=picked, placeholder="Choose one")
