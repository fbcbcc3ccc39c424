"""trustworthy-rag audit"""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.log import Decision, Decisions, decisions_file, read_decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.output import format_of, refuse_unwritable, write
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources import postgres
from trustworthy_rag.models.ray_cluster import on_cluster
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.reports import remedies
from trustworthy_rag.reports.audits import audit_report, usual_detail
from trustworthy_rag.reports.wording import headline, unplaced
from trustworthy_rag.retrieval.retriever import refuse_empty
from trustworthy_rag.services import audits
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.document import Document
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase, Origin
from trustworthy_rag.workspace.workspace import Workspace


def run(arguments: Namespace) -> int:
    _refuse_mistakes(arguments)
    engine, workspace = Engine(Settings.load(**settings_of(arguments))), Workspace()
    profile = engine.profile()
    if warning := profile.misfit(engine.preset.name):
        say(warning)
    imported = read_decisions(str(arguments.decisions), read_file(arguments.decisions)) if arguments.decisions else []
    stored = None if arguments.name is None else workspace.bases.named(arguments.name)
    columns = _columns(arguments, stored)
    reading, origin = _reading(arguments, columns, stored, workspace)
    baseline = _without(read_paths([arguments.baseline], columns), arguments.exclude) if arguments.baseline else None
    with on_cluster(arguments.ray, engine.settings.device):
        if arguments.name is None:
            name = ", ".join(path.resolve().name for path in arguments.paths) or reading.documents[0].file
            audit = audits.audit_reading(name, reading, baseline, engine, workspace)
            review = Review(audit, profile, Decisions(imported))
        else:
            review = _audit_by_name(arguments, reading, origin, baseline, imported, profile, engine, workspace)
    _write(review, reading.documents, arguments)
    return int(review.summary.new > 0 if arguments.fail_on == "new" else not review.summary.clear)


def _refuse_mistakes(arguments: Namespace) -> None:
    given = arguments.paths or arguments.postgres
    if not given and arguments.name is None:
        raise InputError("There is nothing to audit: give a file, a folder or a ZIP, or --postgres, or --name.")
    if any(
        path.parts and path.parts[0].startswith("postgres") and path.parts[0].endswith(":") for path in arguments.paths
    ):
        raise InputError("A database is no path: give its URL with --postgres.")
    if arguments.paths and arguments.postgres:
        raise InputError("One audit reads files or a database, not both: leave out the paths or --postgres.")
    if (arguments.table or arguments.collection) and not arguments.postgres:
        raise InputError("--table and --collection go with --postgres: give the database's URL too.")
    if arguments.approve and arguments.name is None:
        raise InputError("Only a stored knowledge base has a baseline to approve: add --name.")
    if arguments.id_column and not arguments.text_column:
        raise InputError("--id-column goes with --text-column: name the text's column too.")
    if (arguments.text_column or arguments.exclude) and not given:
        raise InputError("Columns and exclusions apply while files are read: give their path too.")
    outputs = [arguments.output, arguments.fix_list, arguments.block_list, arguments.cleaned]
    refuse_unwritable(outputs, [*arguments.paths, arguments.baseline, arguments.decisions])
    refuse_unwritable([arguments.export_decisions], [*arguments.paths, arguments.baseline])


def _columns(arguments: Namespace, stored: KnowledgeBase | None) -> Mapping[str, Columns]:
    if arguments.text_column:
        return {"*": Columns(tuple(arguments.text_column), arguments.id_column)}
    return stored.origin.columns if stored else {}


def _reading(
    arguments: Namespace, columns: Mapping[str, Columns], stored: KnowledgeBase | None, workspace: Workspace
) -> tuple[Reading, Origin | None]:
    """A knowledge base that is audited as stored has no new origin."""
    if arguments.postgres:
        source, password = postgres.locate(arguments.postgres, arguments.table, arguments.collection)
        reading, origin = postgres.read_table(source, password, columns), Origin(columns=columns, database=source)
    elif arguments.paths:
        reading = _without(read_paths(arguments.paths, columns), arguments.exclude)
        origin = Origin(tuple(str(path.resolve()) for path in arguments.paths), columns)
    elif stored:
        return workspace.bases.reading(stored.id), None
    else:
        raise InputError(f"There is no knowledge base called {arguments.name}: give the path to make it from.")
    refuse_empty(reading)
    for table in reading.tables:
        text, id = ", ".join(f"“{name}”" for name in table.columns.text), table.columns.id
        say(f"{table.key}: the text is in {text or 'no column'}, and the id is {f'“{id}”' if id else 'the row'}.")
    return reading, origin


def _without(reading: Reading, patterns: Sequence[str]) -> Reading:
    files = {one.file for one in reading.documents} | {one.file for one in reading.unread}
    gone = {file for file in files if any(fnmatchcase(file.lower(), pattern.lower()) for pattern in patterns)}
    return replace(
        reading,
        documents=tuple(one for one in reading.documents if one.file not in gone),
        unread=tuple(one for one in reading.unread if one.file not in gone),
        notes=(*reading.notes, *[f"Left out by --exclude: {some(sorted(gone))}."] * bool(gone)),
    )


def _audit_by_name(
    arguments: Namespace,
    reading: Reading,
    origin: Origin | None,
    baseline: Reading | None,
    imported: Sequence[Decision],
    profile: Profile,
    engine: Engine,
    workspace: Workspace,
) -> Review:
    base = workspace.bases.open(arguments.name).id
    with workspace.jobs.running(base):
        earlier = next((workspace.runs.audit(run.id) for run in workspace.runs.audits(base)), None)
        if origin:
            audits.store(base, reading, origin, engine, workspace)
        workspace.bases.decide(base, imported)
        audit = audits.audit_stored(base, engine, workspace, baseline)
        if arguments.approve:
            workspace.bases.approve(base, reading.documents)
    return Review(audit, profile, workspace.bases.decisions(base), earlier)


def _write(review: Review, documents: Sequence[Document], arguments: Namespace) -> None:
    format = format_of(arguments)
    detail = arguments.detail or usual_detail(format)
    paths = _paths(review, arguments.paths) if format == "sarif" else None
    write(audit_report(format, review, detail, paths=paths), arguments.output)
    for file, content in (
        (arguments.export_decisions, lambda: decisions_file(anchored(review.decisions.log, review.audit.corpus))),
        (arguments.fix_list, lambda: remedies.fix_list(review)),
        (arguments.block_list, lambda: remedies.ids_to_block(review)),
        (arguments.cleaned, lambda: remedies.cleaned_zip(documents, review)),
    ):
        if file:
            write(content(), file)
    if arguments.output or format != "text":
        for line in (headline(review.summary), *unplaced(review)):
            say(line)


def _paths(review: Review, given: Sequence[Path]) -> dict[str, str]:
    """A code-scanning tool looks for a file from the repository's root, not from the folder that was audited."""
    files = {one.file for one in review.overview.documents} | {one.file for one in review.overview.unread}
    folders = [path if path.is_dir() else path.parent for path in given]
    found = {file: next((folder / file for folder in folders if os.path.isfile(folder / file)), None) for file in files}  # noqa: PTH113
    here = Path.cwd()
    return {
        file: path.absolute().relative_to(here).as_posix()
        for file, path in found.items()
        if path and path.absolute().is_relative_to(here)
    }
