"""The stored experiments: their figures, their tables and their runs."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from dashboard.components import stored_runs
from dashboard.components.charts import show_chart
from dashboard.shell import display, session
from dashboard.shell.display import download
from trustworthy_rag.experiments.findings import Findings, judged
from trustworthy_rag.experiments.outcomes import Outcome, stored_outcomes
from trustworthy_rag.experiments.plan import Trial
from trustworthy_rag.experiments.runner import JOB
from trustworthy_rag.reports import experiments
from trustworthy_rag.reports.charts.experiments import Figure, figures
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services.experiments import delete_all, stopped


def findings() -> Findings:
    """Under the saved profile: a slider moved on another page would change one preset's figures and not another's."""
    workspace, name = session.workspace(), session.settings().profile
    state = tuple((run, size) for run, _, size in workspace.trials.all()), tuple(workspace.trials.last_runs())
    outcomes, unfinished = _outcomes(state)
    return judged(outcomes, unfinished, name, workspace)


@st.cache_resource(max_entries=1, show_spinner="Opening the runs…")
def _outcomes(state: object) -> tuple[list[Outcome], list[Trial]]:
    return stored_outcomes(session.workspace())


def show_headline(findings: Findings) -> None:
    """Only once the last experiment has finished, since an earlier one's would pass for its result."""
    workspace = session.workspace()
    job = workspace.experiment_jobs.get(JOB)
    if stopped(workspace) or (job and job.state != "done"):
        return
    if findings.conditions:
        display.notice("plain", experiments.headline(findings))
    if findings.unfinished:
        display.notice("warn", experiments.unfinished(findings))


def show_findings(findings: Findings, *, busy: bool) -> None:
    runs = partial(_runs, busy=busy)
    views: dict[str, Callable[[Findings], None]] = {"Figures": _figures, "Tables": _tables, "Runs": runs}
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control("View", views, default="Figures", required=True, label_visibility="collapsed")
        report, today = partial(experiments.experiment_report, findings=findings), date.today().isoformat()
        display.downloads(report, ("html", "markdown", "json", "csv"), file_stem("", "experiments", today))
    views[view](findings)
    for note in findings.notes:
        display.show("line", "", note)


def _figures(findings: Findings) -> None:
    drawn = {figure.title: figure for figure in figures(findings)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        figure = drawn[st.selectbox("Figure", drawn)]
        if figure.panels:
            download("PNG", partial(_png, figure, experiments.caption(findings)), f"{figure.name}.png")
    if not figure.panels:
        display.notice("plain", "No stored run can fill this figure: start an experiment with the data that it names.")
        return
    columns = st.columns(2)
    for place, panel in enumerate(figure.panels):
        with columns[place % 2]:
            show_chart(panel, f"{figure.name}-{place}")
    display.show("line", "", experiments.caption(findings))


def _png(figure: Figure, caption: str) -> bytes:
    from trustworthy_rag.reports.charts.images import as_png  # matplotlib takes a second to import

    return as_png(figure.panels, figure.title, caption)


def _tables(findings: Findings) -> None:
    display.show("line", "", experiments.OWN_WORDINGS)
    for table in experiments.tables(findings):
        st.subheader(table.title)
        display.show("line", "", table.note)
        display.show("table", table.header, table.rows)


def _runs(findings: Findings, *, busy: bool) -> None:
    names = {
        one.run: one_line(one.trial.name.replace(f" · {one.trial.method} · ", f" · {condition.method} · "))
        for condition in findings.conditions
        for one in condition.outcomes
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = st.selectbox("Run", names, format_func=names.__getitem__)
        for page in ("Tune", "Reports"):
            if st.button(f"Open in {page}"):
                stored_runs.choose_run(run)
                st.switch_page(f"../pages/{page.lower()}.py")
    with st.popover("Delete the experiments", disabled=busy):
        st.button(
            "Delete every experiment's runs for good", type="primary", on_click=delete_all, args=(session.workspace(),)
        )
