"""Work that takes a while. Any click reruns the page, so it runs on a thread that never calls Streamlit."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from dashboard.shell import display, session
from trustworthy_rag import progress
from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services.stored import Cancelled, Job, Jobs

_POLL_SECONDS = 0.5
_QUICK_SECONDS = 0.3  # work done by then is shown with no progress bar
_DRAWING_SECONDS = 2  # the browser still needs the cores when the script has ended
_ENDINGS = {
    "cancelled": "The last job was cancelled. Run it again to go on from the finished work.",
    "interrupted": "The last job was interrupted. Run it again to go on from the finished work.",
}


class Task:
    """Work that someone waits for, such as a question. A cancel stops it at its next report of progress."""

    def __init__(self) -> None:
        self.step = progress.Step("Starting")
        self.value: Any = None
        self.error: str | None = None
        self.cancelled = False
        self._ended = threading.Event()

    @property
    def running(self) -> bool:
        return not (self.cancelled or self._ended.is_set())

    def start(self, work: Callable[[], Any]) -> None:
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def wait_a_moment(self) -> None:
        self._ended.wait(_QUICK_SECONDS)

    def cancel(self) -> None:
        if self.running:
            self.cancelled = True

    def _hear(self, step: progress.Step) -> None:
        if self.cancelled:
            raise Cancelled
        self.step = step

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with progress.listening(self._hear):
                self.value = work()
        except TrustworthyRagError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger("trustworthy_rag").exception("A task failed")
            self.error = display.unexpected(error)
        finally:
            self._ended.set()


def warm_up() -> None:
    """Once the first page is drawn, the models load behind it. A fault will show at the first question."""
    with suppress(TrustworthyRagError):
        _warming(session.settings().preset, session.engine)


@st.cache_resource(show_spinner=False)
def _warming(preset: str, _engine: Callable[[], Engine]) -> None:
    engine = _engine()

    def work() -> None:
        time.sleep(_DRAWING_SECONDS)
        engine.warm_up()

    Task().start(work)


def start(key: str, work: Callable[[], Any], about: object = None) -> None:
    """Cancels this tab's last task under the key. `about` is what the result depends on, such as a form's values."""
    if last := st.session_state.get(key):
        last[0].cancel()
    # Kept before it starts: a second click stops this script at any use of the session's state.
    task = Task()
    st.session_state[key] = (task, work, about)
    task.start(work)
    task.wait_a_moment()


def is_running(key: str) -> bool:
    return key in st.session_state and st.session_state[key][0].running


def outcome(key: str, about: object = None, again: Callable[[], Any] | None = None) -> Any:
    """As `watch`. A task that was about something else is dropped. Try again runs `again`, or else the same work."""
    if key not in st.session_state:
        return None
    task, work, started_about = st.session_state[key]
    if started_about != about:
        task.cancel()
        del st.session_state[key]
        return None
    return watch(task, key, lambda: start(key, again or work, about))


def needed(key: str, work: Callable[[], Any], about: object) -> Any:
    """As `outcome`, for work that starts without a button whenever `about` is new."""
    if key not in st.session_state or st.session_state[key][2] != about:
        start(key, work, about)
    return outcome(key, about)


def watch(task: Task, key: str, again: Callable[[], object]) -> Any:
    """The task's value. Until there is one it is None, and the progress or the error is shown."""
    if task.running:
        _watch_task(task, key)
    elif task.cancelled:
        offer("warn", "Cancelled.", "Try again", key, again)
    elif task.error:
        offer("bad", task.error, "Try again", key, again)
    else:
        return task.value
    return None


def offer(tone: display.Tone, text: str, label: str, key: str, action: Callable[[], object]) -> None:
    """A notice, with a button that mends what it tells of."""
    with st.container(horizontal=True, vertical_alignment="center"):
        display.notice(tone, text)
        if st.button(label, key=f"{label}-{key}"):
            action()
            st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
def _watch_task(task: Task, key: str) -> None:
    if not task.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        display.show("line", f"{task.step}…")
        st.button("Cancel", key=f"cancel-{key}", on_click=task.cancel)
    st.progress(task.step.fraction)


def job_status(id: int, jobs: Jobs) -> bool:
    """Shows a job, and says whether it is still at work. It may end at any moment, so read its work afterwards."""
    return show_job(jobs.get(id), id, jobs)


def show_job(job: Job | None, id: int, jobs: Jobs) -> bool:
    """As `job_status`, for a caller that has looked at the job. A second look could find it in another state."""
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
