"""Work that takes a while. Any click reruns the page, so it runs on a thread that never calls Streamlit."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from dashboard import display, session
from trustworthy_rag import progress
from trustworthy_rag.engine import Engine
from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.workspace.jobs import Jobs
from trustworthy_rag.workspace.workspace import Workspace

_POLL_SECONDS = 0.5
_QUICK_SECONDS = 0.3  # work done by then is shown with no progress bar
_DRAWING_SECONDS = 2  # the browser still needs the cores when the script has ended
_ENDINGS = {
    "cancelled": "The last job was cancelled. Run it again to go on from the finished work.",
    "interrupted": "The last job was interrupted. Run it again to go on from the finished work.",
}


class Task:
    """Work for one tab, such as a question."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.step = progress.Step("Starting")
        self.value: Any = None
        self.error: str | None = None
        self.thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self.thread.start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with progress.listening(lambda step: setattr(self, "step", step)):
                self.value = work()
        except TrustworthyRagError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger("trustworthy_rag").exception("A task failed")
            self.error = display.unexpected(error)


def warm_up() -> None:
    """Once the first page is drawn, the models load behind it. A fault will show at the first question."""
    with suppress(TrustworthyRagError):
        _warming(session.settings().preset, session.engine)


@st.cache_resource(show_spinner=False)
def _warming(preset: str, _engine: Callable[[], Engine]) -> Task:
    engine = _engine()

    def work() -> None:
        time.sleep(_DRAWING_SECONDS)
        engine.warm_up()

    return Task(work)


def start(key: str, work: Callable[[], Any]) -> None:
    task = st.session_state[key] = Task(work)
    task.thread.join(_QUICK_SECONDS)


def outcome(key: str) -> Any:
    """The task's value. Until there is one it is None, and the task's progress or its error is shown."""
    task: Task | None = st.session_state.get(key)
    if task is None:
        return None
    if task.thread.is_alive():
        _watch_task(task)
        return None
    if task.error:
        display.notice("bad", task.error)
    return task.value


@st.fragment(run_every=_POLL_SECONDS)
def _watch_task(task: Task) -> None:
    if not task.thread.is_alive():
        st.rerun()
    display.show("line", f"{task.step}…")
    st.progress(task.step.fraction)


def job_status(id: int, jobs: Jobs | None = None) -> bool:
    """Shows a job, by default a knowledge base's, and says whether it is still at work."""
    jobs = jobs or Workspace().jobs
    job = jobs.get(id)
    if job and job.active:
        _watch_job(id, jobs)
    elif job and job.state != "done":
        display.notice("bad" if job.state == "failed" else "warn", _ENDINGS.get(job.state, job.message))
    return bool(job and job.active)


@st.fragment(run_every=2 * _POLL_SECONDS)
def _watch_job(id: int, jobs: Jobs) -> None:
    if not (job := jobs.get(id)) or not job.active:
        st.rerun()
    with st.container(border=True):
        stopping = job.state == "cancelling"
        display.show("line", "Stopping…" if stopping else f"{job.step}…", _time_left(job.seconds_left))
        st.progress(job.step.fraction)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Cancel", key=f"cancel-{id}", on_click=jobs.cancel, args=(id,), disabled=stopping)
            st.caption("You can leave this page or close the tab: the work goes on.")


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"about {f'{seconds / 60:.0f} min' if seconds >= 90 else f'{max(seconds, 1):.0f} s'} left in this step"
