"""Each knowledge base has a folder for what its last audit worked out: a memo, and the indexes of its vectors."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trustworthy_rag import memo
from trustworthy_rag.models import workers
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services.distributed import OnWorkers
from trustworthy_rag.workspace.workspace import Workspace

_SECONDS_KEPT = 30 * 24 * 3600  # of files that are not stored, after their last audit


@contextmanager
def remembering(name: str, engine: Engine, workspace: Workspace, base: int | None = None) -> Iterator[Path]:
    """Files that are not stored go by their folder's name. If two have one name, that only costs time."""
    cluster = OnWorkers(found, engine.preset.name, workspace.cache(base)) if (found := workers.current()) else None
    with memo.kept_in(folder := _folder(workspace, name), cluster):
        os.utime(folder)
        yield folder
    owned = {_folder(workspace, one.name) for one in workspace.bases.all()}
    for other in set(folder.parent.iterdir()) - owned:
        with suppress(OSError):  # another audit may be deleting it
            if time.time() - other.stat().st_mtime > _SECONDS_KEPT:
                shutil.rmtree(other)


def forget(workspace: Workspace, name: str | None = None) -> None:
    """With no name, those of all."""
    if (folder := _folder(workspace, name)).exists():
        shutil.rmtree(folder)


def _folder(workspace: Workspace, name: str | None) -> Path:
    everything = workspace.database.file.parent / "memos"
    if name is None:
        return everything
    return everything / hashlib.sha256(ascii(name.casefold().split()).encode()).hexdigest()[:16]
