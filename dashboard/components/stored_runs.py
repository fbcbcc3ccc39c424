"""Stored runs: choosing one, and holding it in memory as arrays, so that a slider reads nothing from the disk."""

from pathlib import Path

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.folders import home
from trustworthy_rag.reports.runs import unfinished
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.services import evaluations, sample_run
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.workspace import provenance
from trustworthy_rag.workspace.runs import Run
from trustworthy_rag.workspace.workspace import Workspace

_KINDS = {"questions": "Questions to ", "audit": "Audit of "}


def all_runs() -> list[Run]:
    _add_sample(home())
    return Workspace().runs.all()


def answer_runs() -> list[Run]:
    """Logs come first: the questions of the Ask page are listed there too."""
    runs = [run for run in all_runs() if run.kind != "audit"]
    return sorted(runs, key=lambda run: run.sample or run.kind not in ("evaluation", "pasted"))


def name_of(run: Run) -> str:
    return run.name if run.sample else f"{_KINDS.get(run.kind, '')}{run.name}"


def title_of(run: Run) -> str:
    size = count(run.size + run.waiting, "chunk" if run.kind == "audit" else "answer")
    return one_line(f"{name_of(run)} · {size} · {'a sample' if run.sample else f'run {run.id}, {moment(run.created)}'}")


def choose_run(id: int) -> None:
    st.session_state["run"] = id


def run_choice(runs: list[Run]) -> Run:
    """The choice holds from page to page."""
    by_id = {run.id: run for run in runs}
    chosen = st.session_state.get("run")
    st.session_state["run_box"] = chosen if chosen in by_id else runs[0].id
    id = st.selectbox(
        "Run",
        by_id,
        format_func=lambda id: title_of(by_id[id]),
        key="run_box",
        on_change=lambda: choose_run(st.session_state["run_box"]),
    )
    return by_id[id]


def about(run: Run) -> None:
    if run.sample:
        st.caption("This is a sample: model-written and model-labelled, and too small to tune your own system on.")
    if run.waiting:
        display.notice("warn", unfinished(run.waiting))


def base_changed(run: Run) -> bool:
    """Since its audit, or since its first question."""
    workspace = Workspace()
    if run.base is None:
        return False
    if run.kind == "audit":
        return run.revision != workspace.bases.get(run.base).revision
    first = [workspace.answers.get(key).evidence for key in labelled(run).keys[:1]]
    if made := next((provenance.checked(one, workspace.bases).provenance for one in first), None):
        return bool(made.changed)
    return workspace.bases.get(run.base).updated > run.created


def sample_offer() -> None:
    if st.button("Add the sample runs", icon=":material/science:"):
        sample_run.add_sample(Workspace(), again=True)
        st.rerun()


def labelled(run: Run) -> Labelled:
    """Of a run of answers."""
    return _relabelled(home(), run.id, run.size, run.revision, run)


def review(run: Run) -> Review:
    return Review(stored_audit(home(), run.id), session.profile(run.preset), evaluations.decisions_on(run, Workspace()))


@st.cache_resource(show_spinner="Adding the sample runs…")
def _add_sample(folder: Path) -> None:
    sample_run.add_sample(Workspace(folder))


@st.cache_resource(max_entries=4, show_spinner="Opening the run…")
def _measured(folder: Path, id: int, size: int, _run: Run) -> Labelled:
    return evaluations.labelled_run(_run, Workspace(folder))


@st.cache_resource(max_entries=4, show_spinner=False)
def _relabelled(folder: Path, id: int, size: int, revision: int, _run: Run) -> Labelled:
    """A new label does not read the evidence again."""
    measured, labels = _measured(folder, id, size, _run), Workspace(folder).answers.labels(id, _run.log.meaning)
    return measured.relabelled(labels.get(key) for key in measured.keys)


@st.cache_resource(max_entries=4, show_spinner="Opening the audit…")
def stored_audit(folder: Path, id: int) -> Audit:
    return Workspace(folder).runs.audit(id)
