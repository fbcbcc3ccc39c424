"""A stored audit under review, and the taking and undoing of decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dashboard.components.stored_runs import stored_audit
from dashboard.shell import display, session, sliders
from trustworthy_rag.audit.decisions.log import CHOICES, Decision, login_name
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.wording import STILL_SERVED, count, unplaced
from trustworthy_rag.services.decisions import decide, undo
from trustworthy_rag.services.runs import decisions_for
from trustworthy_rag.services.stored import AuditRun, KnowledgeBase, Workspace

_COUNTED = {"quarantine": "chunk", "dismiss": "chunk", "accept": "place", "reject": "place"}


@dataclass(frozen=True)
class Triage:
    base: KnowledgeBase
    run: AuditRun
    review: Review

    @property
    def current(self) -> bool:
        """False once the documents or the baseline have changed since the audit."""
        return self.run.revision == self.base.revision

    def file_stem(self, kind: str) -> str:
        return file_stem(self.base.name, kind, self.run.created, changed=not self.current)

    def file_name(self, kind: str, suffix: str) -> str:
        return f"{self.file_stem(kind)}.{suffix}"

    def button(
        self, label: str, key: str, decisions: Callable[[Audit], Sequence[Decision]], *, disabled: bool = False
    ) -> None:
        if decision_button(label, f"{key}-{self.run.id}", disabled=disabled):
            self.record(partial(decide, self.base.id, decisions(self.review.audit)))

    def record(self, service: Callable[[str, str, Workspace], Sequence[Decision]], *, offer_more: bool = True) -> None:
        """`service` takes the name and the note to sign with, and stores the decisions."""
        made = service(signer(), st.session_state["note"], session.workspace())
        st.session_state["last_decision"] = (self.base.id, made[0], sum(one.choice == made[0].choice for one in made))
        if not offer_more:
            st.session_state["offer_closed"] = made[0].batch
        clear_choices()
        st.rerun()

    def undo_button(self, decision: Decision, key: str) -> None:
        undone = partial(undo, self.base.id, decision.batch, session.workspace())
        decision_button("Undo", f"undo-{key}-{decision.batch}", icon=":material/undo:", on_click=undone)


def signer() -> str:
    return session.visitor() or str(st.session_state["who"])


def decision_button(label: str, key: str, **options: Any) -> bool:
    """A double click on it counts once. The second would land on whatever has moved under the pointer."""
    return st.button(label, key=f"{display.SINGLE_CLICK}{key}", **options)


def clear_choices() -> None:
    session.clear("decision")
    st.session_state.pop("open_chunk", None)
    st.session_state.pop("open_finding", None)


def open_triage(base: KnowledgeBase) -> Triage | None:
    """The latest audit, with its controls in the sidebar. None if there has been none."""
    workspace = session.workspace()
    if not (runs := workspace.runs.audits(base.id)):
        return None
    audit, *earlier = (stored_audit(run.id) for run in runs[:2])
    display.ignore_double_clicks()
    with st.sidebar:
        sliders.threshold_slider(profile := sliders.active_profile(audit.overview.preset))
        if not session.visitor():
            st.text_input("Decisions are signed by", login_name(), **session.lasting("who"))
        st.session_state["note"] = st.text_area(
            "Note for the next decision", key=f"note-{session.key_of('decision')}", height=90
        )
    decisions = decisions_for(base.id, runs[0], workspace)
    return Triage(base, runs[0], Review(audit, profile, decisions, *earlier))


def last_made(triage: Triage) -> Decision | None:
    """The first of this tab's latest batch of decisions, unless that is undone or on another knowledge base."""
    base, first, _ = st.session_state.get("last_decision", (None, None, 0))
    undone = {one.batch for one in triage.review.decisions.log if one.undone}
    return first if base == triage.base.id and first.batch not in undone else None


def last_decision(triage: Triage) -> None:
    if first := last_made(triage):
        number, noun = st.session_state["last_decision"][2], _COUNTED.get(first.choice)
        about = count(number, noun) if noun and number > 1 else first.about
        with st.container(horizontal=True, vertical_alignment="center"):
            display.notice("plain", f"{CHOICES[first.choice]}: {about}.")
            triage.undo_button(first, "last")
    for note in unplaced(triage.review):
        display.notice("warn", note)
    if triage.review.summary.quarantined:
        display.notice("warn", f"{STILL_SERVED} The fix list is under Export.")
