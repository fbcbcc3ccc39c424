"""trustworthy-rag audit"""

import re
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from trustworthy_rag.audit.commits.authors import by_author
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.cli.arguments import source_of
from trustworthy_rag.cli.output import prints_text, refuse_unwritable, write, write_reports
from trustworthy_rag.cli.repository_paths import paths_of, repository_paths
from trustworthy_rag.cli.start import engine_and_profile, llm_judge
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.opinions import failures
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.git.repository import checkout_of
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Source
from trustworthy_rag.models.ray_cluster import on_cluster
from trustworthy_rag.reports import remedies
from trustworthy_rag.reports.audits import audit_report, usual_detail
from trustworthy_rag.reports.cleaned_zip import cleaned_zip
from trustworthy_rag.reports.wording import headline, unplaced
from trustworthy_rag.retrieval.retriever import refuse_empty
from trustworthy_rag.services import audits, commits, decisions, knowledge_bases, memos
from trustworthy_rag.services.exports import cleaned_base
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.services.policies import file_of_review
from trustworthy_rag.services.stored import KnowledgeBase, Workspace, now
from trustworthy_rag.services.webhooks import Webhook


def run(arguments: Namespace, workspace: Workspace) -> int:
    paths, source = [Path(one) for one in arguments.paths], source_of(arguments)
    _refuse_mistakes(arguments, paths, source)
    webhook = None if arguments.notify is None else Webhook(arguments.notify)
    engine, profile = engine_and_profile(arguments, workspace)
    if warning := profile.misfit(engine.preset.name):
        say(warning)
    llm = llm_judge(arguments, engine.settings)
    decided = decisions.from_file(arguments.decisions)
    stored = None if arguments.name is None else workspace.bases.named(arguments.name)
    given = paths if source else paths_of(stored)
    if arguments.author is not None and not any(checkout_of(one.resolve()) for one in given):
        raise InputError("Only the files of a git checkout have authors: give its path, or leave out --author.")
    columns, exclude = _columns(arguments, stored), _exclusions(arguments, stored)
    incoming = Import(source, columns, exclude) if source else None
    report = partial(_write, given=given, arguments=arguments, webhook=webhook)
    with on_cluster(arguments.ray, engine.settings.device):
        with memos.remembering(arguments.name or (source.name if source else ""), engine, workspace):
            reading = _reading(incoming, stored, arguments.name, workspace)
            earlier = arguments.baseline
            baseline = commits.read_baseline(earlier, given, columns, exclude) if earlier else None
        if incoming and arguments.name is None:
            audit = audits.audit_reading(incoming.source.name, reading, baseline, engine, workspace, decided, llm)
            review = Review(commits.traced(audit, incoming, baseline), profile, Decisions(decided))
            report(review, partial(cleaned_zip, reading, baseline=baseline.documents if baseline else ()))
        else:
            base = knowledge_bases.create(arguments.name, workspace, exist_ok=True)
            review = audits.audit_now(
                base,
                engine,
                profile,
                workspace,
                incoming,
                decided,
                baseline,
                report=partial(report, cleaned=partial(cleaned_base, base, workspace=workspace, baseline=baseline)),
                then_approve=arguments.approve,
                llm=llm,
            )
    if arguments.approve:
        say(f"This state is now the baseline of {arguments.name}: later audits list what changes.")
    fails = {"any": not review.summary.clear, "new": review.summary.new > 0, "unreviewed": review.unreviewed}
    return int(fails[arguments.fail_on])


def _refuse_mistakes(arguments: Namespace, paths: Sequence[Path], source: Source | None) -> None:
    if not source and arguments.name is None:
        raise InputError("There is nothing to audit: give a file, a folder or a ZIP, another source, or --name.")
    if any(re.match(r"postgres[^/]*:/", one) for one in arguments.paths):
        raise InputError("A database is no path: give its URL with --postgres.")
    if any(re.match(r"https?://", one) for one in arguments.paths):
        raise InputError("A URL is no path: download the pages, or give a webhook's URL right after --notify.")
    if arguments.approve and arguments.name is None:
        raise InputError("Only a stored knowledge base has a baseline to approve: add --name.")
    if arguments.id_column and not arguments.text_column:
        raise InputError("--id-column goes with --text-column: name the text's column too.")
    if (arguments.text_column or arguments.exclude) and not source:
        raise InputError("Columns and exclusions apply while files are read: give their path too.")
    read = [*paths, arguments.baseline and Path(arguments.baseline)]
    refuse_unwritable(_outputs(arguments), [*read, arguments.decisions])
    refuse_unwritable([arguments.export_decisions], read)


def _outputs(arguments: Namespace) -> list[Path | None]:
    return [*arguments.output, arguments.fix_list, arguments.block_list, arguments.cleaned]


def _exclusions(arguments: Namespace, stored: KnowledgeBase | None) -> Exclusions:
    patterns = arguments.exclude or (stored.origin.exclude if stored else ())
    redirected = Path("/dev/stdout"), Path("/dev/stderr")  # on Linux, these lead to the shell's files
    outputs = filter(None, [*_outputs(arguments), arguments.export_decisions, *redirected])
    return Exclusions(tuple(filter(None, patterns)), frozenset(file.resolve() for file in outputs))


def _columns(arguments: Namespace, stored: KnowledgeBase | None) -> Mapping[str, Columns]:
    if arguments.text_column:
        return {"*": Columns(tuple(arguments.text_column), arguments.id_column)}
    return stored.origin.columns if stored else {}


def _reading(incoming: Import | None, stored: KnowledgeBase | None, name: str, workspace: Workspace) -> Reading:
    if not incoming:
        if not stored:
            raise InputError(f"There is no knowledge base called {name}: give the path to make it from.")
        return workspace.bases.reading(stored.id)
    refuse_empty(incoming.reading)
    for table in incoming.reading.tables:
        text, id = ", ".join(f"“{name}”" for name in table.columns.text), table.columns.id
        say(f"{table.key}: the text is in {text or 'no column'}, and the id is {f'“{id}”' if id else 'the row'}.")
    return incoming.reading


def _write(
    review: Review,
    cleaned: Callable[[Review], bytes],
    given: Sequence[Path],
    arguments: Namespace,
    webhook: Webhook | None,
) -> None:
    listed = review if arguments.author is None else by_author(review, arguments.author)

    def report(format: str) -> str:
        files = {one.file for one in review.overview.documents} | {one.file for one in review.overview.unread}
        paths = repository_paths(files, given) if format == "sarif" else None
        when = now() if format in ("html", "markdown") else ""  # the others can be diffed
        return audit_report(format, listed, arguments.detail or usual_detail(format), when, paths)

    write_reports(report, arguments)
    for file, content in (
        (arguments.export_decisions, lambda: file_of_review(review, approving=arguments.approve)),
        (arguments.fix_list, lambda: remedies.fix_list(review)),
        (arguments.block_list, lambda: remedies.ids_to_block(review)),
        (arguments.cleaned, lambda: cleaned(review)),
    ):
        if file:
            write(content(), file)
    if not prints_text(arguments):
        for line in (headline(review.summary), *unplaced(review), *failures(review.overview.notes)):
            say(line)
    if webhook and review.summary.new:
        webhook.notify(review)
    if webhook:
        say("The webhook was notified." if review.summary.new else "Nothing is new, so the webhook was not notified.")
    for line in audits.approval_notes(review) if arguments.approve else ():
        say(line)
