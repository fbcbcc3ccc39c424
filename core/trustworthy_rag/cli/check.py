"""trustworthy-rag check"""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from trustworthy_rag.cli.output import exit_status, format_of, refuse_unwritable, write
from trustworthy_rag.cli.repository_paths import repository_paths
from trustworthy_rag.cli.start import engine_and_profile, llm_judge
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.logs.reader import Log, read_answers
from trustworthy_rag.models.ray_cluster import on_cluster
from trustworthy_rag.reports.runs import run_report
from trustworthy_rag.services import evaluations
from trustworthy_rag.services.llm_judge import judge_answers
from trustworthy_rag.services.stored import LogFacts, Workspace, run_name
from trustworthy_rag.text.document import Place
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.verdict.result import judge


def run(arguments: Namespace, workspace: Workspace) -> int:
    refuse_unwritable([arguments.output], [arguments.file])
    name = arguments.file.name if arguments.name is None else run_name(arguments.name)
    log = read_log(arguments)
    engine, profile = engine_and_profile(arguments, workspace)
    llm = llm_judge(arguments, engine.settings)
    with on_cluster(arguments.ray, engine.settings.device):
        answers = evaluations.examine(log.entries, engine)
    if llm:
        answers = judge_answers(answers, llm, workspace)
    if arguments.name is not None:
        evaluations.store_scored(name, log, answers, workspace)
    assessment = Assessment(evaluations.labelled_log(log, answers), profile)
    rows = [Place(arguments.file.name, line=one.line) for one in log.entries]
    report = partial(run_report, rows=rows, paths=repository_paths([arguments.file.name], [arguments.file]))
    facts = LogFacts.of(log)
    write(report(format_of(arguments), name, assessment, facts, answers.__getitem__, "everything"), arguments.output)
    return exit_status([judge(evidence, profile) for evidence in answers], log.unread)


def read_log(arguments: Namespace) -> Log:
    """Says how the labels were taken."""
    chosen: dict[str, str | None] = {}
    for pair in arguments.column or ():
        name, equals, column = pair.partition("=")
        if not equals:
            raise InputError(f"--column {pair} names no field: write FIELD=COLUMN, such as question=prompt.")
        chosen[name.strip().lower()] = column.strip() or None
    log = read_answers(arguments.file, chosen)
    if arguments.bad_label:
        log = replace(log, meaning=log.meaning.with_bad(arguments.bad_label))
    for note in log.notes:
        say(note)
    if log.meaning.values:
        say(f"{log.meaning} To change that, use --bad-label.")
    return log
