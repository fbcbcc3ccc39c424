"""Which stored answers were given a flagged chunk?"""

from functools import cache

import streamlit as st

from dashboard.components import stored_runs
from dashboard.shell import display, session
from trustworthy_rag.evidence.chunks import ScoredChunk
from trustworthy_rag.reports.wording import count
from trustworthy_rag.verdict.result import Result, judge

_A_PAGE = 5


def of_flagged(result: Result) -> None:
    for number, chunk in enumerate(result.chunks, 1):
        if chunk.flagged:
            of_chunk(chunk.scored, f"Stored answers that used passage {number}", f"passage-{number}")


def of_chunk(chunk: ScoredChunk, label: str, key: str) -> None:
    with st.expander(label, key=f"usage-{key}", on_change="rerun", icon=":material/manage_search:") as box:
        if box.open:
            _answers(chunk, f"usage-{key}")


def _answers(chunk: ScoredChunk, key: str) -> None:
    workspace, profiles = session.workspace(), cache(session.profile)
    used, names = workspace.answers.that_used(chunk), {run.id: stored_runs.name_of(run) for run in workspace.runs.all()}
    st.caption(f"This text, or a suspicious sentence of it, was given to {count(len(used), 'stored answer')}.")
    rows = st.container(gap="xsmall")
    for answer in map(workspace.answers.get, used[display.paged(len(used), _A_PAGE, key)]):
        with rows.container(horizontal=True, vertical_alignment="center"):
            display.show("asked", judge(answer.evidence, profiles(answer.evidence.preset)), names.get(answer.run, ""))
            if st.button("Open", key=f"{key}-{answer.key}"):
                stored_runs.choose_run(answer.run)
                st.session_state["open_sample"] = (answer.run, answer.key)
                st.session_state.pop("open_chunk", None)
                st.switch_page("../pages/evaluate.py")
