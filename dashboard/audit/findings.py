"""The chunks of an audit, the riskiest first, and any one of them in full."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard.audit.authors import author_choice
from dashboard.audit.triage import Triage
from dashboard.components import usage
from dashboard.components.charts import show_chart
from dashboard.shell import display, session
from trustworthy_rag.audit.decisions.actions import on_chunks
from trustworthy_rag.audit.filters import Filter, Grouping, grouped, matching, metadata_fields
from trustworthy_rag.audit.review import Finding
from trustworthy_rag.reports.charts.chunks import MOST_POINTS, score_histogram, topic_map
from trustworthy_rag.reports.search import chunks_showing
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.signals import signal_title

_A_PAGE = 15
_STATES = ("open", "quarantined", "dismissed", "excepted", "partly checked", "not flagged")
_GROUPINGS: dict[Grouping, str] = {"document": "Document", "text": "Repeated text", "risk": "Nothing"}


def show_findings(triage: Triage) -> None:
    wanted, grouping = _filters(triage)
    review, words = triage.review, wanted.text.strip()
    state = (triage.run.id, words, review.profile, review.decisions.log)
    showing = session.kept("showing", state, lambda: chunks_showing(review, words) if words else [])
    rows = grouped(review, matching(review, wanted, [one.number for one in showing]), grouping)
    if rows.empty:
        none = "No flagged chunk is open." if wanted == Filter(("open",)) else "No chunk matches."
        display.notice("plain", f"{none} Empty the State box to see every chunk, flagged or not.")
        return
    bulk, listing = st.container(horizontal=True, vertical_alignment="center"), st.container(gap="xsmall")
    page = rows.iloc[display.paged(len(rows), _A_PAGE, f"findings-{triage.run.id}-{wanted}-{grouping}")]
    selected = []
    with listing:
        for group, its in page.groupby("group", sort=False):
            _group_title(triage, rows[rows["group"] == group], grouping)
            selected += [number for number in its.index if _card(triage, triage.review.finding(number))]
    with bulk:
        display.show("line", f"{count(len(rows), 'chunk')}, the riskiest first")
        chosen, which = (selected, f"{len(selected)} selected") if selected else (rows.index, f"all {len(rows):,}")
        # With one key, a late second click on "2 selected" would fall on "all".
        _choices(triage, chosen, f" {which}", f"bulk-{session.key_of('decision')}")


def _filters(triage: Triage) -> tuple[Filter, Grouping]:
    review, key = triage.review, f"filter-{triage.base.id}"
    text, *signer, state, group, more = st.columns(
        [3, *[3] * bool(review.overview.commits), 3, 2, 2], vertical_alignment="bottom"
    )
    words = text.text_input("Text", placeholder="Any words that it shows", key=f"{key}-text")
    author = author_choice(triage, signer[0]) if signer else ""
    states = state.multiselect("State", _STATES, ["open"], placeholder="Any", key=f"{key}-state")
    grouping = group.selectbox("Group by", _GROUPINGS, format_func=_GROUPINGS.__getitem__, key=f"{key}-group")
    with more.popover("More filters", width="stretch"):
        signals = st.multiselect("Signal", review.overview.signals, format_func=signal_title, key=f"{key}-signal")
        files = st.multiselect("File", review.audit.index["file"].unique(), format_func=one_line, key=f"{key}-file")
        field = st.selectbox("Metadata field", metadata_fields(review), None, one_line, key=f"{key}-field")
        value = st.text_input("Its value holds", disabled=not field, key=f"{key}-value")
        new = st.checkbox("New since the audit before", disabled=not review.earlier, key=f"{key}-new")
    return Filter(tuple(states), tuple(signals), tuple(files), words, field or "", value, new, author), grouping


def _group_title(triage: Triage, rows: pd.DataFrame, grouping: Grouping) -> None:
    together = rows["together"].iat[0]
    if not together and (grouping == "risk" or (grouping == "text" and len(rows) == 1)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        name = rows["document"].iat[0] if grouping == "document" else "The same text"
        display.show("heading", "A coordinated group" if together else name, count(len(rows), "chunk"))
        if len(rows) > 1:
            _choices(triage, rows.index, f" these {len(rows):,}", f"group-{rows.index[0]}")


def _choices(triage: Triage, numbers: "list[int] | pd.Index[int]", which: str, key: str, state: str = "") -> None:
    for label, choice, done in (("Quarantine", "quarantine", "quarantined"), ("Dismiss", "dismiss", "dismissed")):
        decide = partial(on_chunks, numbers=numbers, choice=choice)  # type: ignore[arg-type]
        triage.button(f"{label}{which}", f"{choice}-{key}", decide, disabled=state == done)


def _settled(finding: Finding) -> str:
    """The state that all of its text has. The rest of a partly quarantined chunk can still be quarantined."""
    return "" if finding.partly_quarantined else finding.state


def _card(triage: Triage, finding: Finding) -> bool:
    """Returns whether it is selected."""
    with st.container(border=True, key=f"finding-{finding.number}", gap="xsmall"):
        display.show("chunk_body", finding.judged, "", finding)
        with st.container(horizontal=True, vertical_alignment="center"):
            _choices(triage, [finding.number], "", str(finding.number), _settled(finding))
            st.button("Details", key=f"details-{finding.number}", on_click=open_chunk, args=(triage, finding.number))
            return st.checkbox("Select", key=f"tick-{triage.run.id}-{finding.number}-{session.key_of('decision')}")


def show_scores(triage: Triage) -> None:
    st.subheader("Poison scores", help="Move the threshold in the sidebar: nothing is measured again.")
    show_chart(score_histogram(triage.review), "scores")
    st.subheader("Map of topics", help="The first two principal components of the chunks' embeddings.")
    sampled = f" The riskiest {MOST_POINTS // 2:,} are drawn, with as many others at random."
    st.caption(f"Click a chunk to open it.{sampled if triage.review.summary.chunks > MOST_POINTS else ''}")
    show_chart(topic_map(triage.review), "map", lambda number: open_chunk(triage, int(number)))


def open_chunk(triage: Triage, number: int) -> None:
    st.session_state["open_chunk"] = (triage.run.id, number)


def show_open_chunk(triage: Triage) -> None:
    if st.session_state.get("open_chunk", (None,))[0] == triage.run.id:
        _details(triage)


@st.dialog("Chunk", width="large", on_dismiss=lambda: st.session_state.pop("open_chunk", None))
def _details(triage: Triage) -> None:
    review, number = triage.review, st.session_state["open_chunk"][1]
    finding = review.finding(number)
    display.show("chunk", finding.judged, "", finding)
    with st.container(horizontal=True):
        _choices(triage, [number], "", "opened", _settled(finding))
    display.show("signals", finding.judged)
    usage.of_chunk(finding.judged.scored, "Stored answers that used this chunk", f"{triage.run.id}-{number}")
    st.subheader("Nearest neighbours")
    for other, cosine in review.audit.chunks[number].neighbours:
        with st.container(horizontal=True):
            display.show("chunk", review.finding(other).judged, f"Similarity {cosine:.2f} · ")
            st.button("Open", key=f"neighbour-{other}", on_click=open_chunk, args=(triage, other))
