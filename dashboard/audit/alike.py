"""After a dismissal, the offer to dismiss the findings like it."""

from functools import partial

import streamlit as st

from dashboard.audit.triage import Triage, decision_button, last_made
from dashboard.shell import display, session
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services.decisions import Alike, Offer, dismiss_alike, offer_after

_A_PAGE = 10
_TALLEST = 430  # pixels; a longer list scrolls, so that the buttons stay in view


def show_offer(triage: Triage) -> None:
    first, review = last_made(triage), triage.review
    if not first or first.choice != "dismiss" or st.session_state.get("offer_closed") == first.batch:
        return
    state = (triage.run.id, first.batch, review.profile, review.decisions.on_text)
    with st.spinner("Looking for findings like it…"):
        offer = session.kept("offer", state, partial(offer_after, first, review))
    if not offer.findings:
        return
    # A click on a list that has since changed then decides nothing.
    key = f"alike-{first.batch}-{triage.run.id}-{hash(offer.findings)}"
    with st.container(border=True, key="offer", gap="xsmall"):
        why = "The same signals flagged the same sentences, or nearly. The rest may differ."
        display.show("heading", f"{count(len(offer.findings), 'open finding')} like what you dismissed", why)
        chosen = _choose(triage, offer, key)
        with st.container(horizontal=True):
            if decision_button(f"Dismiss {len(chosen):,} like it", key, disabled=not chosen):
                triage.record(partial(dismiss_alike, triage.base.id, offer, chosen, review), offer_more=False)
            st.button("Not now", on_click=st.session_state.update, args=({"offer_closed": first.batch},))
        display.scroll_to_top(f"top-{first.batch}")


def _choose(triage: Triage, offer: Offer, key: str) -> list[Alike]:
    """Those with other words start unselected. The choices outlive the boxes, which are drawn a page at a time."""
    findings, listing = offer.findings, st.container(height=_TALLEST if len(offer.findings) > 2 else "content")
    page = findings[display.paged(len(findings), _A_PAGE, key)]
    reworded = sum(bool(one.changes) for one in findings)
    every = reworded > 1 and st.checkbox(f"Select the {reworded:,} with other words too", key=f"{key}-every")
    picked: dict[Alike, bool] = session.kept("offer_picked", (offer.after.batch, triage.run.id), dict)

    def pick(one: Alike, box: str) -> None:
        picked[one] = st.session_state[box]

    for one in page:
        with listing.container(key=f"alike-card-{one.numbers[0]}", gap="xxsmall"):
            display.show("alike", triage.review.finding(one.numbers[0]), one)
            box, value = f"{key}-{one.numbers[0]}-{every}", picked.get(one, every or not one.changes)
            st.checkbox("Dismiss this too", value, key=box, on_change=partial(pick, one, box))
    return [one for one in findings if picked.get(one, every or not one.changes)]
