"""Having the LLM judge read what the local models are unsure of. No score, verdict or flag is changed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from trustworthy_rag.audit.evidence import FoundConflict, Overview
from trustworthy_rag.evidence.answers import LIKELY, Evidence, Verification
from trustworthy_rag.evidence.opinions import NOT_JUDGED, Opinion, failures, is_uncertain
from trustworthy_rag.pipeline.llm_judge import CLAIM, CONFLICT, Case, LlmJudge
from trustworthy_rag.reports.wording import count
from trustworthy_rag.workspace.workspace import Workspace


def claim_cases(evidence: Evidence) -> dict[int, Case]:
    """By the claim's place in the answer, the uncertain ones that have no opinion yet."""
    passages = [("Passage", one.chunk.text) for one in evidence.chunks if not one.withheld]
    return {
        at: Case(CLAIM, (*passages, ("Question", evidence.question), ("Answer", evidence.answer), ("Claim", one.text)))
        for at, one in enumerate(evidence.claims)
        if is_uncertain(one.support, LIKELY) and not one.opinion
    }


def judge_answers(answers: Sequence[Evidence], judge: LlmJudge, workspace: Workspace) -> list[Evidence]:
    """The answers are of one knowledge base, or of none."""
    cases = list(map(claim_cases, answers))
    base = next((one.provenance.base for one in answers if one.provenance), None)
    said = judge.opinions([case for its in cases for case in its.values()], workspace.cache(base))
    return [
        _with_claim_opinions(evidence, {at: said[case] for at, case in its.items()}) if said else evidence
        for evidence, its in zip(answers, cases, strict=True)
    ]


def judge_stored_answer(key: int, judge: LlmJudge, workspace: Workspace) -> Evidence:
    (evidence,) = judge_answers([workspace.answers.get(key).evidence], judge, workspace)
    workspace.answers.revise(key, evidence)
    return evidence


def _with_claim_opinions(evidence: Evidence, said: dict[int, Opinion | str]) -> Evidence:
    if not isinstance(evidence.outcome, Verification):
        return evidence
    claims = tuple(
        replace(claim, opinion=opinion) if isinstance(opinion := said.get(at), Opinion) else claim
        for at, claim in enumerate(evidence.claims)
    )
    notices = _with_failures(evidence.notices, said.values(), CLAIM.noun)
    return replace(evidence, outcome=replace(evidence.outcome, claims=claims), notices=notices)


def conflict_cases(overview: Overview) -> list[Case]:
    """The uncertain ones that have no opinion yet."""
    return [case for one in (*overview.conflicts, *overview.near_conflicts) if not one.opinion and (case := _case(one))]


def judge_conflicts(overview: Overview, base: int | None, judge: LlmJudge, workspace: Workspace) -> Overview:
    if not (said := judge.opinions(cases := conflict_cases(overview), workspace.cache(base))):
        return overview
    notes = _with_failures(overview.notes, map(said.__getitem__, cases), CONFLICT.noun)
    return replace(_with_conflict_opinions(overview, said), notes=notes)


def judge_stored_audit(run: int, base: int, judge: LlmJudge, workspace: Workspace) -> Overview:
    overview = judge_conflicts(workspace.runs.overview(run), base, judge, workspace)
    workspace.runs.revise_overview(run, overview)
    return overview


def with_earlier_objections(overview: Overview, base: int, workspace: Workspace) -> Overview:
    """Or an audit without the judge would call the conflicts that it added resolved."""
    earlier = (one for run in workspace.runs.audits(base)[:1] for one in workspace.runs.overview(run.id).conflicts)
    said = {case: one.opinion for one in earlier if one.opinion and one.confirmed and (case := _case(one))}
    return _with_conflict_opinions(overview, said)


def _case(found: FoundConflict) -> Case | None:
    if not found.scoped:
        return None
    texts: list[tuple[str, str | None]] = []
    for side, (text, path, context) in zip("AB", found.scoped, strict=True):
        texts += [(f"Title and headings of {side}", path), (f"Before {side}", context), (f"Sentence {side}", text)]
    return Case(CONFLICT, tuple((label, text) for label, text in texts if text))


def _with_conflict_opinions(overview: Overview, said: Mapping[Case, Opinion | str]) -> Overview:
    def heard(found: FoundConflict) -> FoundConflict:
        opinion = found.opinion or ((case := _case(found)) and said.get(case))
        return replace(found, opinion=opinion) if isinstance(opinion, Opinion) else found

    near = list(map(heard, overview.near_conflicts))
    conflicts = (*map(heard, overview.conflicts), *(replace(one, added_by_llm=True) for one in near if one.confirmed))
    return replace(overview, conflicts=conflicts, near_conflicts=tuple(one for one in near if not one.confirmed))


def _with_failures(notices: Sequence[str], said: Iterable[Opinion | str], noun: str) -> tuple[str, ...]:
    """The notice of an earlier try gives way to this one's."""
    faults = [one for one in said if isinstance(one, str)]
    told = f"{NOT_JUDGED} {count(len(faults), noun)}, so the local result stands. {' '.join(dict.fromkeys(faults))}"
    return (*(one for one in notices if one not in failures(notices)), *[told] * bool(faults))
