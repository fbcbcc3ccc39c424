"""What a git checkout adds to an audit: a revision as the baseline, and each finding's last commit."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from trustworthy_rag.audit.commits.tracing import with_commits
from trustworthy_rag.audit.evidence import Audit
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.git.repository import GitError
from trustworthy_rag.ingest.git.revision import is_revision, read_revision
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.paths import Paths
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.text.document import Document
from trustworthy_rag.workspace.workspace import Workspace


def read_baseline(given: str, paths: Sequence[Path], columns: Mapping[str, Columns], exclude: Exclusions) -> Reading:
    """`given` is a path, or a revision of the checkout that holds `paths`."""
    files = Paths((given,))
    is_path = os.path.lexists(files.paths[0])
    try:
        in_git = is_revision(given, paths)
    except GitError as error:
        if not is_path:
            raise InputError(f"The baseline {given} is no path, and git cannot look it up: {error}.") from error
        in_git = False
    if in_git and is_path:  # else a pull request could add a folder called main, and be its own baseline
        raise InputError(f"The baseline {given} is both a path and a revision: write ./{given} or {given}^0.")
    if not in_git and not is_path:
        raise InputError(
            f"The baseline {given} is neither a path nor a revision of the audited checkout: check it, or fetch it."
        )
    return read_revision(given, paths, columns, exclude) if in_git else files.read(columns, exclude)


def traced(audit: Audit, incoming: Import, baseline: Reading | None) -> Audit:
    paths = [Path(one) for one in incoming.source.paths] if isinstance(incoming.source, Paths) else []
    earlier = baseline.documents if baseline else ()
    return with_commits(audit, paths, incoming.reading.documents, earlier, incoming.columns, {})


def traced_stored(
    audit: Audit,
    base: int,
    documents: Sequence[Document],
    baseline: Sequence[Document] | None,
    workspace: Workspace,
    *,
    just_read: bool,
) -> Audit:
    """A stored copy is traced from the commit that it was read at, wherever the checkout has gone since."""
    origin = workspace.bases.get(base).origin
    paths = [Path(one) for one in origin.source.options["paths"]] if origin.source.kind == Paths.kind else []
    last = workspace.runs.audits(base)[:1] if paths and not just_read else []
    before = workspace.runs.overview(last[0].id).commits if last else None
    return with_commits(audit, paths, documents, baseline or (), origin.columns, before.heads if before else {})
