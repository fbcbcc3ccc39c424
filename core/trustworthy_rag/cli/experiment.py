"""trustworthy-rag experiment"""

import sys
from argparse import Namespace
from dataclasses import replace

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.output import refuse_formats, refuse_unwritable, write_reports
from trustworthy_rag.cli.terminal import choose, say
from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments import datasets, plan
from trustworthy_rag.experiments.custom_dataset import custom_dataset
from trustworthy_rag.experiments.datasets import FEVER, SECURE_CODING, TRUTHFUL_QA, Dataset
from trustworthy_rag.experiments.findings import stored_findings
from trustworthy_rag.experiments.plan import Options
from trustworthy_rag.ingest.logs.reader import read_questions
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.reports.experiments import experiment_report
from trustworthy_rag.reports.wording import count
from trustworthy_rag.services import experiments, indexes
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings


def run(arguments: Namespace, workspace: Workspace) -> int:
    refuse_formats(arguments, ("sarif",), "An experiment has no findings")
    if arguments.questions and not arguments.kb:
        raise InputError("--questions are asked of your own documents: name them with --kb.")
    refuse_unwritable(arguments.output, [*arguments.data, arguments.questions])
    settings, options = Settings.load(**settings_of(arguments)), _options(arguments)
    chosen = _datasets(arguments, settings, workspace)
    if sys.stdin.isatty() and sys.stderr.isatty() and not options.grid:
        settings, options = _offered(arguments, settings, options)
    planned = plan.plan(chosen, options, settings)
    say(f"{count(len(planned.trials), 'run')} on {', '.join(planned.datasets)}. Finished work is kept and reused.")
    runs = experiments.run_now(planned, settings, workspace)
    findings = stored_findings(workspace, settings.profile, runs)
    notes = [f"{one.name} has only {len(one.items)} questions." for one in chosen if len(one.items) < options.questions]
    ablation = arguments.ablation or arguments.all
    write_reports(lambda format: experiment_report(format, findings, notes, ablation=ablation), arguments)
    return 0


def _options(arguments: Namespace) -> Options:
    grid = arguments.grid or arguments.all
    if not grid and max(len(arguments.generators), len(arguments.embedders)) > 1:
        raise InputError("Several generators or embedding models are compared only in a grid: add --grid.")
    usual = plan.QUICK_QUESTIONS if arguments.quick else plan.QUESTIONS
    return Options(
        presets=(arguments.preset,) if hasattr(arguments, "preset") else plan.COMPARED_PRESETS,
        questions=usual if arguments.samples is None else arguments.samples,
        repeats=arguments.repeats,
        seed=arguments.seed,
        per_strategy=arguments.per_strategy or arguments.all,
        secure_coding=arguments.secure_coding,
        grid=grid,
        generators=tuple(arguments.generators),
        embedders=tuple(arguments.embedders),
    )


def _datasets(arguments: Namespace, settings: Settings, workspace: Workspace) -> list[Dataset]:
    given: dict[str, Dataset] = {}
    for path in arguments.data:
        dataset = datasets.from_file(path)
        if given.setdefault(dataset.name, dataset) is not dataset:
            raise InputError(f"--data gives {dataset.name} twice: keep one file.")
    whole_suite = arguments.all and not arguments.quick
    wanted = {
        TRUTHFUL_QA: whole_suite,
        FEVER: whole_suite or arguments.fever,
        SECURE_CODING: arguments.all or arguments.secure_coding,
    }
    chosen = [given.get(name) or datasets.by_name(name) for name, asked in wanted.items() if asked or name in given]
    if arguments.kb:
        chosen.insert(0, _custom(arguments, settings, workspace))
    return chosen or [datasets.by_name(SECURE_CODING if arguments.quick else TRUTHFUL_QA)]


def _custom(arguments: Namespace, settings: Settings, workspace: Workspace) -> Dataset:
    log = read_questions(arguments.questions) if arguments.questions else None
    found = indexes.find(arguments.kb, new_engine(settings, workspace), workspace)
    records = log.entries if log else ()
    notes = [*found.notes, *(f"Not read: {one}" for one in (*found.unread, *(log.unread if log else ())))]
    notes += [*(log.notes if log else ()), *(record.fault for record in records if record.fault)]
    questions = [record.question for record in records if not record.fault]
    if log and not questions:
        raise InputError(f"{arguments.questions} holds no question that can be used: write one a line.")
    return replace(custom_dataset(arguments.kb, found.retriever, questions, found.base), notes=tuple(notes))


def _offered(arguments: Namespace, settings: Settings, options: Options) -> tuple[Settings, Options]:
    """What a flag has chosen is not asked again."""
    if not options.generators:
        choices = [plan.generator_of(settings), *plan.LOCAL_GENERATORS]
        options = replace(options, generators=(choose("Generator", choices),))
    if not options.embedders:
        usual = PRESETS[options.presets[0]].embedding_model
        choices = [settings.embedding_model or usual, usual, plan.GRID_EMBEDDER]
        options = replace(options, embedders=(choose("Embedding model", choices),))
    if not hasattr(arguments, "k"):
        settings = replace(settings, k=int(choose("K", [str(k) for k in (settings.k, *plan.GRID_K)], numbered=False)))
    return settings, options
