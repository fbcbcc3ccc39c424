"""The steps of evaluating a log, as the command line and the dashboard's jobs take them."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag import progress
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.ingest.logs.reader import Log, LogEntry
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.runs import Run
from trustworthy_rag.workspace.workspace import Workspace


def examine(records: Sequence[LogEntry], engine: Engine) -> list[Evidence]:
    """A row's model is recorded as its generator, so that a profile's τ for that generator applies."""
    answers = engine.each(records, lambda record: engine.check(record.question, record.answer, record.contexts))
    return [written_by(record.model, evidence) for record, evidence in zip(records, answers, strict=True)]


def written_by(generator: str, evidence: Evidence) -> Evidence:
    return replace(evidence, models=(("generator", generator), *evidence.models)) if generator else evidence


def score_waiting(run: int, engine: Engine, workspace: Workspace) -> None:
    """Each answer is stored as soon as it is scored."""
    waiting, done = workspace.answers.waiting(run), workspace.runs.get(run).size
    for number, (id, record) in enumerate(waiting.items(), done):
        with progress.as_one("Scoring", number, done + len(waiting), "answers"):
            (evidence,) = examine([record], engine)
        workspace.answers.finish(run, [(id, record, evidence)])


def store_scored(
    name: str, log: Log, answers: Sequence[Evidence], workspace: Workspace, *, sample: bool = False
) -> int:
    run = workspace.runs.add_evaluation(name, answers[0].preset, log, sample=sample)
    workspace.answers.finish(run, zip(workspace.answers.waiting(run), log.entries, answers, strict=True))
    return run


def labelled_log(log: Log, answers: Sequence[Evidence]) -> Labelled:
    labels = (log.meaning.is_bad(record.label) for record in log.entries)
    return Labelled.of_answers(answers, answers[0].preset, labels, [record.attack for record in log.entries])


def labelled_run(run: Run, workspace: Workspace) -> Labelled:
    answers = workspace.answers.of_run(run.id)
    labelled = Labelled.of_answers(
        [one.evidence for one in answers],
        run.preset,
        (one.is_bad(run.log.meaning) for one in answers),
        [one.attack for one in answers],
    )
    return replace(labelled, keys=[one.key for one in answers])


def decisions_on(run: Run, workspace: Workspace) -> Decisions:
    return Decisions() if run.base is None else workspace.bases.decisions(run.base)


def review_of(run: Run, profile: Profile, workspace: Workspace) -> Review:
    return Review(workspace.runs.audit(run.id), profile, decisions_on(run, workspace))
