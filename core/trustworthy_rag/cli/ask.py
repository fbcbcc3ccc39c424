"""trustworthy-rag ask"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from trustworthy_rag.cli.output import exit_status, prints_text, refuse_unwritable, write_reports
from trustworthy_rag.cli.repository_paths import paths_of, repository_paths
from trustworthy_rag.cli.start import engine_and_profile, llm_judge
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.ingest.logs.reader import read_questions
from trustworthy_rag.ingest.sources.samples import DEFAULT_SAMPLE
from trustworthy_rag.pipeline.engine import usable_question
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.grades import headline
from trustworthy_rag.services import grading, indexes
from trustworthy_rag.services.llm_judge import judge_answers
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.text.document import Place
from trustworthy_rag.verdict.result import judge


def run(arguments: Namespace, workspace: Workspace) -> int:
    kb = DEFAULT_SAMPLE if arguments.kb is None else arguments.kb
    refuse_unwritable(arguments.output, [arguments.questions, Path(kb)])
    questions = read_questions(arguments.questions) if arguments.questions else None
    question = "" if questions else usable_question(arguments.question)
    engine, profile = engine_and_profile(arguments, workspace)
    _ = engine.generator  # a server set up by half is reported before the knowledge base is embedded
    llm = llm_judge(arguments, engine.settings)
    found = indexes.find(kb, engine, workspace)
    for note in (*found.notes, *(questions.notes if questions else ())):
        say(note)
    if questions:
        answers = engine.each(questions.entries, lambda record: engine.ask(record.question, found, profile))
    else:
        answers = [engine.ask(question, found, profile)]
    if llm:
        answers = judge_answers(answers, llm, workspace)
    unread = (*found.unread, *(questions.unread if questions else ()))
    results = [judge(replace(one, provenance=found.provenance), profile) for one in answers]
    entries = questions.entries if questions else ()
    rows = [Place(arguments.questions.name, line=one.line) for one in entries]
    given = [*filter(None, [arguments.questions]), *(paths_of(workspace.bases.named(kb)) or [Path(kb)])]
    passages = [one.scored.chunk.place for result in results for one in result.chunks]
    paths = repository_paths([one.file for one in (*rows, *passages)] + [one.file for one in unread], given)
    grades = grading.grade(entries, results, kb, workspace)
    write_reports(lambda format: answers_report(format, results, unread, rows, paths, grades), arguments)
    if grades:  # only now, so that what got worse is not forgotten before it is told
        grading.remember(entries, grades, kb, workspace)
        if not prints_text(arguments):
            say(headline(grades))
    return exit_status(results, unread) or int(any(one and one.outcome != "right" for one in grades))
