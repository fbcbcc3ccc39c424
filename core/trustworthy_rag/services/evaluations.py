"""Evaluating another system's answers: a log, or one that was pasted."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag import progress
from trustworthy_rag.evidence.answers import Evidence
from trustworthy_rag.ingest.logs.reader import Log, LogEntry, as_chunks
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.tuning.labelled import Labelled
from trustworthy_rag.workspace.workspace import Workspace


def examine(records: Sequence[LogEntry], engine: Engine) -> list[Evidence]:
    """A row's model is recorded as its generator, so that a profile's τ for that generator applies."""
    answers = engine.each(records, lambda record: engine.check(record.question, record.answer, record.contexts))
    return [written_by(record.model, evidence) for record, evidence in zip(records, answers, strict=True)]


def written_by(generator: str, evidence: Evidence) -> Evidence:
    return replace(evidence, models=(("generator", generator), *evidence.models)) if generator else evidence


def check_and_store(
    question: str, answer: str, passages: Sequence[str], model: str, engine: Engine, workspace: Workspace
) -> tuple[int, int]:
    """Returns the run of pasted answers, and this answer's key."""
    evidence = engine.check(question, answer, as_chunks(passages))
    progress.report("Storing the answer")  # a cancelled check stops here at the latest
    return workspace.runs.add_pasted(written_by(model, evidence))


def start(name: str, log: Log, engine: Engine, workspace: Workspace) -> int:
    """Stores the rows, and scores them in the background. Returns the run."""
    resume(run := workspace.runs.add_evaluation(name, engine.preset.name, log), engine, workspace)
    return run


def resume(run: int, engine: Engine, workspace: Workspace) -> None:
    workspace.run_jobs.start(run, lambda: score_waiting(run, engine, workspace))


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
