"""The steps of an audit, as the command line and the dashboard's jobs take them."""

from dataclasses import replace

from trustworthy_rag import progress
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.audit.scan import run_audit
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.naming import distinct_documents
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace


def audit_reading(name: str, reading: Reading, baseline: Reading | None, engine: Engine, workspace: Workspace) -> Audit:
    """Stores nothing but the work that a later audit can reuse."""
    chunks = split_documents(reading, engine.evaluator.embedder)
    earlier = baseline.documents if baseline else None
    return run_audit(name, _with_gaps(reading, baseline), chunks, earlier, engine.evaluator, workspace.cache())


def store(base: int, reading: Reading, origin: Origin, engine: Engine, workspace: Workspace) -> None:
    """The preset's embedder cuts the chunks, so that they, and the decisions on them, outlast a change of retriever."""
    workspace.bases.fill(base, reading, split_documents(reading, engine.evaluator.embedder), origin)


def audit_stored(base: int, engine: Engine, workspace: Workspace, baseline: Reading | None = None) -> Audit:
    """Compared with `baseline`, or else with the approved state."""
    bases = workspace.bases
    stored = bases.get(base)
    if not (chunks := bases.chunks(base)):
        raise InputError(f"The knowledge base {stored.name} is empty: add documents to it.")
    earlier = baseline.documents if baseline else bases.baseline(base)
    audit = run_audit(
        stored.name,
        _with_gaps(bases.reading(base), baseline),
        chunks,
        earlier,
        engine.evaluator,
        workspace.cache(base),
    )
    progress.report("Storing the audit")
    workspace.runs.add_audit(base, stored.revision, audit)
    return audit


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


def add_files(base: int, added: Reading, origin: Origin, engine: Engine, workspace: Workspace) -> None:
    """They take the place of those with the same name. One that could not be read leaves the old one in place."""
    stored, columns = workspace.bases.reading(base), workspace.bases.get(base).origin.columns
    files = {document.file for document in added.documents}
    pages = {document.page_id for document in added.documents if document.page_id}
    kept = [one for one in stored.documents if one.file not in files and one.page_id not in pages]
    documents, notes = distinct_documents([*kept, *added.documents])
    touched = files | {one.file for one in added.unread}
    unread = (*(one for one in stored.unread if one.file not in touched), *added.unread)
    tables = {table.key: table for table in (*stored.tables, *added.tables)}
    both = Reading(
        tuple(documents), unread, tuple(dict.fromkeys((*stored.notes, *added.notes, *notes))), tuple(tables.values())
    )
    store(base, both, Origin(columns={**columns, **origin.columns}), engine, workspace)
