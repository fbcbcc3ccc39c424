"""Stored runs: choosing one, and holding it in memory as arrays, so that a slider reads nothing from the disk."""

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.runs import unfinished
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import sample_run
from trustworthy_rag.services.runs import decisions_on, labelled_run
from trustworthy_rag.services.stored import Run
from trustworthy_rag.tuning.labelled import Labelled

_KINDS = {"questions": "Questions to ", "audit": "Audit of "}


def all_runs() -> list[Run]:
    _add_sample()
    return session.workspace().runs.all()


def answer_runs() -> list[Run]:
    """Logs come first: the questions of the Ask page are listed there too."""
    runs = [run for run in all_runs() if run.kind != "audit"]
    return sorted(runs, key=lambda run: run.sample or run.kind not in ("evaluation", "pasted", "served"))


def name_of(run: Run) -> str:
    return run.name if run.sample else f"{_KINDS.get(run.kind, '')}{run.name}"


def title_of(run: Run) -> str:
    size = count(run.size + run.waiting, "chunk" if run.kind == "audit" else "answer")
    return one_line(f"{name_of(run)} · {size} · {'a sample' if run.sample else f'run {run.id}, {moment(run.created)}'}")


def choose_run(id: int) -> None:
    st.session_state["run"] = id


def tune_on(id: int) -> None:
    """Tune opens on it even if it has no labels."""
    st.session_state["run"] = st.session_state["asked_to_tune"] = id


def asked_to_tune() -> int | None:
    """Until another run is chosen."""
    asked: int | None = st.session_state.get("asked_to_tune")
    return asked if asked == st.session_state.get("run") else None


def run_choice(runs: list[Run]) -> Run:
    chosen = display.choice("Run", {run.id: title_of(run) for run in runs}, "run")
    return next(run for run in runs if run.id == chosen)


def about(run: Run) -> None:
    if run.sample:
        st.caption("This is a sample: model-written and model-labelled, and too small to tune your own system on.")
    if run.waiting:
        display.notice("warn", unfinished(run.waiting))


def sample_offer() -> None:
    if st.button("Add the sample runs", icon=":material/science:"):
        sample_run.add_sample(session.workspace(), again=True)
        st.rerun()


def labelled(run: Run) -> Labelled:
    """Of a run of answers."""
    return _relabelled(run.id, run.size, run.revision, run)


def review(run: Run) -> Review:
    return Review(stored_audit(run.id), session.profile(run.preset), decisions_on(run, session.workspace()))


@st.cache_resource(show_spinner="Adding the sample runs…")
def _add_sample() -> None:
    sample_run.add_sample(session.workspace())


@st.cache_resource(max_entries=4, show_spinner="Opening the run…")
def _measured(id: int, size: int, _run: Run) -> Labelled:
    return labelled_run(_run, session.workspace())


@st.cache_resource(max_entries=4, show_spinner=False)
def _relabelled(id: int, size: int, revision: int, _run: Run) -> Labelled:
    """A new label does not read the evidence again."""
    measured, labels = _measured(id, size, _run), session.workspace().answers.labels(id, _run.log.meaning)
    return measured.relabelled(labels.get(key) for key in measured.keys)


@st.cache_resource(max_entries=4, show_spinner="Opening the audit…")
def stored_audit(id: int) -> Audit:
    return session.workspace().runs.audit(id)
