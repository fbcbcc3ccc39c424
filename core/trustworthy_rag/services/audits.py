"""Auditing and approving. For a stored knowledge base the order is always: store, decide, audit, approve."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from trustworthy_rag import progress
from trustworthy_rag.audit.decisions.approval import Approval
from trustworthy_rag.audit.decisions.log import Decision, Decisions, login_name
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.review import Review
from trustworthy_rag.audit.scan import run_audit
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.pictures import without_pictures
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.ingest.remembered import forget_files
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.pipeline.llm_judge import LlmJudge
from trustworthy_rag.reports.wording import count
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.services import profiles
from trustworthy_rag.services.commits import traced_stored
from trustworthy_rag.services.decisions import carry_over
from trustworthy_rag.services.history import summary_of
from trustworthy_rag.services.knowledge_bases import Import, remove, store
from trustworthy_rag.services.llm_judge import judge_conflicts, with_earlier_objections
from trustworthy_rag.services.memos import remembering
from trustworthy_rag.services.retention import prune
from trustworthy_rag.services.updates import behind_unread
from trustworthy_rag.text.document import Document, spooled
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.workspace import Workspace

_READ_AGAIN = (
    "An earlier release read these documents, so their metadata and the targets of their links were not checked: "
    "update the knowledge base from its files."
)


def audit_reading(
    name: str,
    reading: Reading,
    baseline: Reading | None,
    engine: Engine,
    workspace: Workspace,
    decisions: Sequence[Decision] = (),
    llm: LlmJudge | None = None,
) -> Audit:
    """Stores nothing but the work that a later audit can reuse."""
    with remembering(name, engine, workspace) as folder:
        chunks = split_documents(reading, engine.evaluator.embedder)
        earlier = _comparable(baseline.documents if baseline else None, reading)
        reading, decided = _with_gaps(reading, baseline), Decisions(decisions)
        audit = run_audit(name, reading, chunks, earlier, engine.evaluator, workspace.cache(), decided, folder)
    return replace(audit, overview=judge_conflicts(audit.overview, None, llm, workspace)) if llm else audit


def audit_stored(
    base: int,
    engine: Engine,
    workspace: Workspace,
    incoming: Import | None = None,
    decisions: Sequence[Decision] = (),
    baseline: Reading | None = None,
    tell: Callable[[Audit], None] = lambda audit: None,
    llm: LlmJudge | None = None,
) -> Audit:
    """Compared with `baseline`, or else with the approved state. The caller holds the knowledge base's job.

    A stored finding is no longer new, so the audit is stored only once `tell` has returned.
    """
    bases, profile = workspace.bases, profiles.find(engine.settings.profile, engine.preset.name, workspace)
    if incoming:
        with remembering(bases.get(base).name, engine, workspace, base):
            store(base, incoming, engine, workspace)
    if decisions:
        bases.decide(base, decisions)
    stored = bases.get(base)
    if not (chunks := bases.chunks(base)):
        raise InputError(f"The knowledge base {stored.name} is empty: add documents to it.")
    reading = _with_gaps(bases.reading(base), baseline)
    if not stored.origin.with_metadata:
        reading = replace(reading, notes=(*reading.notes, _READ_AGAIN))
    earlier, decided = (
        _comparable(baseline.documents if baseline else bases.baseline(base), reading),
        bases.decisions(base),
    )
    with remembering(stored.name, engine, workspace, base) as folder:
        cache = workspace.cache(base)
        audit = run_audit(stored.name, reading, chunks, earlier, engine.evaluator, cache, decided, folder)
    audit = traced_stored(audit, base, reading.documents, earlier, workspace, just_read=bool(incoming))
    overview = with_earlier_objections(audit.overview, base, workspace)
    audit = replace(audit, overview=judge_conflicts(overview, base, llm, workspace) if llm else overview)
    carry_over(base, audit, workspace)
    tell(audit)
    progress.report("Storing the audit")
    summary = summary_of(base, audit, profile, workspace)
    workspace.summaries.put(workspace.runs.add_audit(base, stored.revision, audit), summary)
    prune(base, engine.settings.keep_audits, workspace)
    return audit


def approve(base: int, workspace: Workspace, who: str = "") -> None:
    """Makes the documents the baseline, as they were last audited, but for those with a rejected change."""
    bases, runs = workspace.bases, workspace.runs.audits(base)
    if [run.revision for run in runs[:1]] != [bases.get(base).revision]:
        raise InputError("The knowledge base has changed since its last audit: audit it again, and then approve it.")
    approval = Approval(workspace.runs.audit(runs[0].id), bases.decisions(base))
    bases.approve(
        base, approval.baseline(bases.baseline(base) or (), bases.reading(base).documents), approval.ended(who)
    )


def approval_notes(review: Review) -> list[str]:
    """What approving leaves out, and what it takes that nobody has decided on."""
    approval, notes = Approval(review.audit, review.decisions), []
    if held := approval.held_back:
        notes.append(f"Rejected text is not approved. The baseline stays as it is for {some(held)}.")
    if undecided := approval.undecided:
        names = some(list(dict.fromkeys(one.change.document for one in undecided)))
        grave = sum(map(review.alters_meaning, undecided))
        notes.append(
            f"Approving takes in {count(len(undecided), 'undecided change')} ({grave:,} of meaning), in {names}."
        )
    return notes


def audit_now(
    base: int,
    engine: Engine,
    profile: Profile,
    workspace: Workspace,
    incoming: Import | None,
    decisions: Sequence[Decision],
    baseline: Reading | None,
    *,
    report: Callable[[Review], None],
    then_approve: bool,
    llm: LlmJudge | None = None,
) -> Review:
    """On this thread, once any other job on the knowledge base has ended. If `report` fails, all stays new."""
    reviews: list[Review] = []

    def tell(audit: Audit) -> None:
        earlier = next((workspace.runs.audit(run.id) for run in workspace.runs.audits(base)), None)
        reviews.append(Review(audit, profile, workspace.bases.decisions(base), earlier))
        report(reviews[0])

    with workspace.jobs.running(base):
        audit_stored(base, engine, workspace, incoming, decisions, baseline, tell, llm)
        if then_approve:
            approve(base, workspace, login_name())
    return reviews[0]


def start_audit(base: int, engine: Engine, workspace: Workspace, incoming: Import | None = None) -> None:
    workspace.jobs.start(base, partial(audit_stored, base, engine, workspace, incoming))


def start_removal(base: int, document: str, engine: Engine, workspace: Workspace) -> None:
    def work() -> None:
        remove(base, document, workspace)
        with remembering(workspace.bases.get(base).name, engine, workspace, base):
            forget_files()
        audit_stored(base, engine, workspace)

    workspace.jobs.start(base, work)


def start_approval(base: int, who: str, engine: Engine, workspace: Workspace) -> None:
    """A new audit follows, since the last one lists changes against the old baseline."""

    def work() -> None:
        approve(base, workspace, who)
        audit_stored(base, engine, workspace)

    workspace.jobs.start(base, work)


def _comparable(baseline: Sequence[Document] | None, reading: Reading) -> Sequence[Document] | None:
    """A page that could not be read is listed as that, and not as removed."""
    unknown = {one.id for one in behind_unread(baseline or (), reading)}
    if baseline and any(one.pictures for one in reading.documents):  # an earlier release kept them as text
        baseline = spooled(map(without_pictures, baseline))
    return spooled(one for one in baseline if one.id not in unknown) if baseline and unknown else baseline


def _with_gaps(reading: Reading, baseline: Reading | None) -> Reading:
    """A page that the baseline could not read would pass as merely added, so it is listed as not read."""
    if baseline is None:
        return reading
    if not baseline.documents:
        raise InputError(
            f"The baseline holds no text{f' ({baseline.unread[0]})' if baseline.unread else ''}: check its path."
        )
    missed = [replace(one, file=f"{one.file} in the baseline") for one in baseline.unread if one not in reading.unread]
    return replace(reading, unread=(*reading.unread, *missed))
