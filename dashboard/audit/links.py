"""Each outside domain, mailbox and account of a knowledge base. They are shown as text, and never opened."""

from functools import partial

import streamlit as st

from dashboard.audit.findings import open_chunk
from dashboard.audit.triage import Triage
from dashboard.shell import display, session
from trustworthy_rag.audit.decisions.actions import on_address
from trustworthy_rag.audit.evidence import FoundLink
from trustworthy_rag.reports.wording import count

_A_PAGE = 25
_CHUNKS_A_PAGE = 5


def show_links(triage: Triage) -> None:
    links, key = triage.review.overview.links, f"links-{triage.run.id}"
    if links is None:
        display.notice("plain", "This audit is from a release that listed no links: press Audit again.")
        return
    rows = _filtered(triage, links)
    if (picked := st.session_state.get(f"{key}-picked")) is not None:
        _pages(triage, links[int(picked)], f"{key}-picked")
        display.scroll_to_top(f"{key}-top-{picked}")
    if not rows:
        display.notice("plain", "No address matches." if links else "No page gives an outside link or an account.")
        return
    listing = st.container()
    page = rows[display.paged(len(rows), _A_PAGE, f"{key}-{len(rows)}")]
    with listing:
        pick = partial(st.session_state.__setitem__, f"{key}-picked")
        display.show_clickable(key, "links", page, triage.review.profile.poison_threshold, on_pick=pick)


def _filtered(triage: Triage, links: tuple[FoundLink, ...]) -> list[tuple[int, FoundLink]]:
    key, compared = f"link-filter-{triage.base.id}", triage.review.overview.changes is not None
    text, kind, new, more = st.columns([3, 2, 3, 2], vertical_alignment="bottom")
    words = text.text_input("Address or page", key=f"{key}-text").strip().casefold()
    kinds = kind.multiselect("Kind", sorted({one.kind for one in links}), placeholder="Any", key=f"{key}-kind")
    hint = None if compared else "There is no baseline yet. Approve one under Changes."
    only_new = new.checkbox("New since the baseline", disabled=not compared, help=hint, key=f"{key}-new") and compared
    with more.popover("Usual domains", width="stretch"):
        st.caption("They are learned from the pages. Add one to have its imitations found, or remove one to doubt it.")
        _marks(triage, st.text_input("Domain, mailbox or account", key=f"usual-{session.key_of('decision')}"), "typed")
    return [
        (at, one)
        for at, one in enumerate(links)
        if (not kinds or one.kind in kinds)
        and (one.new or not only_new)
        and any(words in name.casefold() for name in (one.address, *one.pages))
    ]


def _marks(triage: Triage, address: str, key: str) -> None:
    with display.errors_shown(), st.container(horizontal=True):
        triage.button("Mark as usual", f"usual-{key}", lambda _: [on_address(address, usual=True)])
        triage.button("Mark as not usual", f"unusual-{key}", lambda _: [on_address(address, usual=False)])


def _pages(triage: Triage, link: FoundLink, key: str) -> None:
    with st.container(border=True, key="link-pages"):
        with st.container(horizontal=True, vertical_alignment="center"):
            display.show("heading", link.address, f"on {count(len(link.pages), 'page')}")
            _marks(triage, link.address, "picked")
            st.button("Close", on_click=st.session_state.pop, args=(key, None))
        listing, poison = st.container(), triage.review.table["poison"]
        numbers = poison.iloc[list(link.chunks)].sort_values(ascending=False, kind="stable").index
        for number in numbers[display.paged(len(numbers), _CHUNKS_A_PAGE, f"{key}-{link.address}")]:
            finding = triage.review.finding(number)
            with listing:
                display.show("chunk", finding.judged, "", finding)
                st.button("Details", key=f"link-details-{number}", on_click=open_chunk, args=(triage, number))
