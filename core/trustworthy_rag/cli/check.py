"""trustworthy-rag check"""

import sys
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from trustworthy_rag.cli.output import exit_status, refuse_unwritable, write_reports
from trustworthy_rag.cli.repository_paths import repository_paths
from trustworthy_rag.cli.start import engine_and_profile, llm_judge
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.limits import MAX_FILE_BYTES
from trustworthy_rag.ingest.logs.reader import Chosen, Log, log_from_rows, read_answers
from trustworthy_rag.models.ray_cluster import on_cluster
from trustworthy_rag.reports.runs import run_report
from trustworthy_rag.services import evaluations, policies
from trustworthy_rag.services.llm_judge import judge_answers
from trustworthy_rag.services.stored import LogFacts, Workspace, run_name
from trustworthy_rag.text.document import Place
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.verdict.result import judge

_STDIN = Path("-")


def run(arguments: Namespace, workspace: Workspace) -> int:
    refuse_unwritable(arguments.output, [arguments.file, arguments.decisions])
    source = "stdin" if arguments.file == _STDIN else arguments.file.name
    name = source if arguments.name is None else run_name(arguments.name)
    log = read_log(arguments)
    engine, profile = engine_and_profile(arguments, workspace)
    engine = policies.applied(policies.chosen(arguments.kb, arguments.decisions, workspace), engine)
    llm = llm_judge(arguments, engine.settings)
    with on_cluster(arguments.ray, engine.settings.device):
        answers = evaluations.examine(log.entries, engine)
    if llm:
        answers = judge_answers(answers, llm, workspace)
    if arguments.name is not None:
        evaluations.store_scored(name, log, answers, workspace)
    assessment = Assessment(evaluations.labelled_log(log, answers), profile)
    rows = [Place(source, line=one.line) for one in log.entries]
    report = partial(run_report, rows=rows, paths=repository_paths([source], [arguments.file]))
    facts = LogFacts.of(log)
    write_reports(lambda format: report(format, name, assessment, facts, answers.__getitem__, "everything"), arguments)
    return exit_status([judge(evidence, profile) for evidence in answers], log.unread)


def read_log(arguments: Namespace) -> Log:
    """Says how the labels were taken."""
    chosen: dict[str, str | None] = {}
    for pair in arguments.column or ():
        name, equals, column = pair.partition("=")
        if not equals:
            raise InputError(f"--column {pair} names no field: write FIELD=COLUMN, such as question=prompt.")
        chosen[name.strip().lower()] = column.strip() or None
    log = _piped(chosen) if arguments.file == _STDIN else read_answers(arguments.file, chosen)
    if arguments.bad_label:
        log = replace(log, meaning=log.meaning.with_bad(arguments.bad_label))
    for note in log.notes:
        say(note)
    if log.meaning.values:
        say(f"{log.meaning} To change that, use --bad-label.")
    return log


def _piped(chosen: Chosen) -> Log:
    """With no file name to go by, the first character tells the format."""
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
    if not (start := data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:4]):  # after any byte-order mark
        raise InputError("Nothing came on stdin: pipe in rows as JSONL, JSON, CSV or XLSX, or give a file.")
    suffix = "jsonl" if start[0] in b"{[" else "xlsx" if start == b"PK\3\4" else "csv"
    return log_from_rows("stdin", read_rows(f"stdin.{suffix}", data), chosen)
