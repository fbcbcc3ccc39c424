"""Where on this computer a document's file was read from."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from trustworthy_rag.ingest.file_kinds import is_archive


def locate(file: PurePosixPath, given: Sequence[Path]) -> tuple[Path, Path] | None:
    """The file, or the archive or message that holds it, and the given path that leads there."""
    for name in (file, *file.parents[:-1]):
        for one in given:
            # Files that share a name have that of their folder before it.
            for path in (one / name, one.parent / name, one.parent.parent / name):
                if path.is_relative_to(one) and os.path.lexists(path) and (name == file or path.is_file()):
                    return path, one
    archives = [one for one in given if is_archive(one.name)]
    return (archives[0], archives[0]) if len(archives) == 1 else None
