"""Which models do the work?"""

from typing import Any

import streamlit as st

from dashboard.settings import fields
from dashboard.settings.server_form import server_fields
from dashboard.shell import display, session
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.services.engines import clear_cache
from trustworthy_rag.settings import FEWEST_AUDITS, MOST_AUDITS, MOST_K

GENERATORS = {
    "extractive": ("Quotes", "The sentences that answer, with their page and heading. It needs no server."),
    "local": (
        "Small language model",
        "flan-t5-base gives short facts. It needs no server, reads only English, and is a 1 GB download.",
    ),
    "server": ("Server", "Your question and the retrieved passages are sent to it."),
}

top, told = st.container(horizontal=True, vertical_alignment="center"), st.container()
top.title("Settings")
saved, shared = session.settings(), session.shared()
if shared:
    st.caption("These hold for the whole team. Servers and embedding models are set by whoever runs this dashboard.")
    if not (saved.llm_base_url or saved.chosen_generator == "server"):
        del GENERATORS["server"]
chosen: dict[str, Any] = {}
writing, retrieving = st.columns(2, gap="large")

with writing:
    st.header("Generator")
    chosen["generator"] = st.radio(
        "What writes the answers",
        GENERATORS,
        key=fields.key("generator", saved.chosen_generator),
        format_func=lambda name: GENERATORS[name][0],
        captions=[caption for _, caption in GENERATORS.values()],
    )
    usable = True
    if chosen["generator"] == "server" and not shared:
        usable = False
        with display.errors_shown():
            chosen |= server_fields("llm", saved, chosen)
            usable = bool(chosen["llm_base_url"] and chosen["llm_model"])
    st.header("History")
    if shared:
        st.caption(f"The latest {saved.keep_audits:,} audits of each knowledge base stay whole.")
    else:
        label, key = "Audits of each knowledge base that stay whole", fields.key("keep_audits", saved.keep_audits)
        chosen["keep_audits"] = st.number_input(label, FEWEST_AUDITS, MOST_AUDITS, key=key)
    st.caption("At the next audit, older ones lose all but their summary, for good. Decisions and baselines stay.")

with retrieving:
    st.header("Checks")
    captions = [preset.description for preset in PRESETS.values()]
    chosen["preset"] = st.radio("Preset", PRESETS, captions=captions, key=fields.key("preset", saved.preset))
    chosen["guard"] = st.toggle(
        "Guard: withhold flagged passages from the generator", key=fields.key("guard", saved.guard)
    )
    st.header("Retrieval")
    chosen["k"] = st.number_input("K, the passages retrieved for a question", 1, MOST_K, key=fields.key("k", saved.k))
    if not shared and st.toggle("Embed on a server", key=fields.key("embed_there", bool(saved.embedding_base_url))):
        with display.errors_shown():
            chosen |= server_fields("embedding", saved, chosen)
        usable = usable and bool(chosen.get("embedding_base_url") and chosen.get("embedding_model"))
    elif not shared:
        name = st.text_input(
            "Embedding model",
            key=fields.key("embedding_model", "" if saved.embedding_base_url else saved.embedding_model or ""),
            placeholder=PRESETS[chosen["preset"]].embedding_model,
            help="Any sentence-transformers model: its name on Hugging Face, or its folder.",
        )
        chosen |= {"embedding_model": name.strip() or None, "embedding_base_url": None}

changes = {name: value for name, value in chosen.items() if value != getattr(saved, name)}
if chosen["generator"] == saved.chosen_generator:
    changes.pop("generator", None)
if "llm_base_url" in changes:  # the model may be the old server's default, which the new one does not have
    changes["llm_model"] = chosen["llm_model"]
state = top.container(width="content")
# Never disabled: the click that leaves the last field would be lost.
pressed = top.button("Save", type="primary")
if pressed and usable:
    fields.saved_here()
    session.save_settings(changes)
    with told:
        display.notice("good", "Saved." if shared else f"Saved to {session.settings_file()}. Keys are never saved.")
        if outranked := sorted(session.set_from_outside().intersection(changes) - {"llm_key", "embedding_key"}):
            names = ", ".join(outranked)
            display.notice("warn", f"A flag or the environment sets {names}: your change holds in this tab only.")
elif pressed:
    with told:
        display.notice("bad", "Nothing was saved: a server needs a URL and a model.")
elif not usable:
    state.caption("A server needs a URL and a model before it can be saved.")
elif changes:
    state.caption("You have changes that are not saved.")

with st.expander("Stored vectors and scores"):
    st.caption("They are kept so that no text is examined twice. Clear them after a server's model has changed.")
    if st.button("Clear them"):
        clear_cache(session.workspace())
        display.notice("good", "Cleared. Knowledge bases, audits and decisions are as they were.")
