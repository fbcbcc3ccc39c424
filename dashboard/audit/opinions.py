"""The LLM judge on a stored audit."""

from dashboard.audit.triage import Triage
from dashboard.components import llm_judge
from dashboard.components.standings import stored_standing
from dashboard.components.stored_runs import stored_audit
from dashboard.shell import display, session
from trustworthy_rag.audit.evidence import Overview
from trustworthy_rag.evidence.opinions import failures
from trustworthy_rag.pipeline.llm_judge import LlmJudge
from trustworthy_rag.services.llm_judge import conflict_cases, judge_stored_audit


def show_offer(triage: Triage) -> None:
    def work(judge: LlmJudge) -> Overview:
        overview = judge_stored_audit(triage.run.id, triage.base.id, judge, session.workspace())
        stored_audit.clear(triage.run.id)  # here, since the analyst may have left the page
        stored_standing.clear()
        return overview

    for notice in failures(triage.review.overview.notes):
        display.notice("warn", notice)
    llm_judge.offer(conflict_cases(triage.review.overview), f"audit-{triage.run.id}", work)
