"""A list of a run's answers or chunks, and any one of them in full."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from dashboard.components import stored_runs, usage
from dashboard.components.answer import show_answer
from dashboard.shell import display, session
from trustworthy_rag.services import runs
from trustworthy_rag.services.stored import Answer, Run
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.verdict.result import judge

_A_PAGE = 12


def listing(
    run: Run,
    assessment: Assessment,
    places: Sequence[int],
    key: str,
    against: tuple[str, Callable[[int], str]] | None = None,
) -> None:
    """`against` is the title of a second verdict, and that verdict by a sample's place."""
    table = st.container()
    shown = places[display.paged(len(places), _A_PAGE, f"{key}-{run.id}")]
    rows = [(assessment.sample(at), against and against[1](at)) for at in shown]
    order = [assessment.labelled.keys[at] for at in places]
    with table:
        opened = partial(_pick, run, order)
        display.show_clickable(key, "tuning.samples", rows, assessment.scale, against and against[0], on_pick=opened)


def _pick(run: Run, order: list[int], picked: str) -> None:
    st.session_state["sample_order"] = order
    open_sample(run.id, int(picked.split()[1]))


def open_sample(run: int, key: int) -> None:
    st.session_state["open_sample"] = (run, key)


def show_opened(run: Run) -> None:
    id, _ = st.session_state.get("open_sample", (None, None))
    if id == run.id:
        (_chunk if run.kind == "audit" else _answer)(run)


def _close() -> None:
    st.session_state.pop("open_sample", None)


@st.dialog("Answer", width="large", on_dismiss=_close)
def _answer(run: Run) -> None:
    with display.errors_shown():
        answer = session.workspace().answers.get(st.session_state["open_sample"][1])
        with st.container(horizontal=True, vertical_alignment="center"):
            _marking(run, answer)
            _steps(run, answer.key)
        show_answer(judge(answer.evidence, session.profile(answer.evidence.preset)), answer.key)


def _marking(run: Run, answer: Answer) -> None:
    key, words = f"mark-{answer.key}", {False: "Good", True: "Bad"}
    st.session_state[key] = answer.mark
    st.segmented_control(
        "Your mark",
        words,
        format_func=words.__getitem__,
        key=key,
        on_change=lambda: runs.mark(answer.key, st.session_state[key], session.workspace()),
        help="It outranks the log's label, and feeds Tune. Click it again to take it back.",
    )
    logged = run.log.meaning.is_bad(answer.label)
    told = "" if logged is None else f"The log calls it {words[logged].lower()}."
    display.show("line", f"Id {answer.evidence.id}", f"{told} {f'Attack: {answer.attack}.' if answer.attack else ''}")


def _steps(run: Run, key: int) -> None:
    """Through the list that it was opened from."""
    order = st.session_state.get("sample_order", [])
    if key in order:
        for label, at in (("Previous", order.index(key) - 1), ("Next", order.index(key) + 1)):
            other = order[at] if 0 <= at < len(order) else None
            st.button(label, disabled=other is None, on_click=open_sample, args=(run.id, other))


@st.dialog("Chunk", width="large", on_dismiss=_close)
def _chunk(run: Run) -> None:
    with display.errors_shown():
        finding = stored_runs.review(run).finding(st.session_state["open_sample"][1])
        with st.container(horizontal=True):
            _steps(run, finding.number)
        display.show("chunk", finding.judged, "", finding)
        display.show("signals", finding.judged)
        usage.of_chunk(finding.judged.scored, "Stored answers that used this chunk", "sample")
