"""A stored audit under review, and the taking and undoing of decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from dashboard.components.stored_runs import stored_audit
from dashboard.shell import display, session, sliders
from trustworthy_rag.audit.decisions.log import CHOICES, Decision, login_name
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.wording import STILL_SERVED, count, unplaced
from trustworthy_rag.services.decisions import decide, undo
from trustworthy_rag.services.stored import AuditRun, KnowledgeBase


@dataclass(frozen=True)
class Triage:
    base: KnowledgeBase
    run: AuditRun
    review: Review

    @property
    def current(self) -> bool:
        """False once the documents or the baseline have changed since the audit."""
        return self.run.revision == self.base.revision

    def file_name(self, kind: str, suffix: str) -> str:
        return f"{file_stem(self.base.name, kind, self.run.created, changed=not self.current)}.{suffix}"

    def button(
        self, label: str, key: str, decisions: Callable[[Audit], Sequence[Decision]], *, disabled: bool = False
    ) -> None:
        if st.button(label, key=f"{key}-{self.run.id}", disabled=disabled):
            who = session.visitor() or st.session_state["who"]
            note = st.session_state["note"]
            made = decide(self.base.id, decisions(self.review.audit), who, note, session.workspace())
            st.session_state["last_decision"] = (self.base.id, made[0], len(made))
            clear_choices()
            st.rerun()

    def undo_button(self, decision: Decision, key: str) -> None:
        undone = partial(undo, self.base.id, decision.batch, session.workspace())
        st.button("Undo", key=f"undo-{key}-{decision.batch}", icon=":material/undo:", on_click=undone)


def clear_choices() -> None:
    session.clear("decision")
    st.session_state.pop("open_chunk", None)


def open_triage(base: KnowledgeBase) -> Triage | None:
    """The latest audit, with its controls in the sidebar. None if there has been none."""
    workspace = session.workspace()
    if not (runs := workspace.runs.audits(base.id)):
        return None
    audit, *earlier = (stored_audit(run.id) for run in runs[:2])
    with st.sidebar:
        profile = sliders.threshold_slider(audit.overview.preset)
        if not session.visitor():
            st.text_input("Decisions are signed by", login_name(), **session.lasting("who"))
        st.session_state["note"] = st.text_area(
            "Note for the next decision", key=f"note-{session.key_of('decision')}", height=90
        )
    decisions = workspace.bases.decisions(base.id)
    return Triage(base, runs[0], Review(audit, profile, decisions, *earlier))


def last_decision(triage: Triage) -> None:
    base, first, number = st.session_state.get("last_decision", (None, None, 0))
    undone = {one.batch for one in triage.review.decisions.log if one.undone}
    if base == triage.base.id and first.batch not in undone:
        several = number > 1 and first.choice in ("quarantine", "dismiss")
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice("plain", f"{CHOICES[first.choice]}: {count(number, 'chunk') if several else first.about}.")
            triage.undo_button(first, "last")
    for note in unplaced(triage.review):
        display.notice("warn", note)
    if triage.review.summary.quarantined:
        display.notice("warn", f"{STILL_SERVED} The fix list is under Export.")
