"""Where code scanning looks for a file: from the repository's root, whatever folder was read or worked in."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from trustworthy_rag.services.stored import KnowledgeBase


def paths_of(base: KnowledgeBase | None) -> list[Path]:
    """Those that it was last read from."""
    return [Path(one) for one in base.origin.source.options.get("paths", ())] if base else []


def repository_paths(files: Iterable[str], given: Sequence[Path]) -> dict[str, str]:
    """For each file that was read from what is `given`. Outside a git checkout, the working folder is the root."""
    located = [one.resolve() if one.is_dir() else one.parent.resolve() / one.name for one in given]
    roots = {
        one: next((up for up in (one, *one.parents) if os.path.lexists(up / ".git")), Path.cwd()) for one in located
    }
    paths = {}
    for file in set(filter(None, files)):
        if (found := _find(PurePosixPath(file), located)) and found[0].is_relative_to(root := roots[found[1]]):
            paths[file] = found[0].relative_to(root).as_posix()
    return paths


def _find(file: PurePosixPath, given: Sequence[Path]) -> tuple[Path, Path] | None:
    """The file, or the archive or message that holds it, and the given path that leads there."""
    for name in (file, *file.parents[:-1]):
        for one in given:
            # Files that share a name have that of their folder before it.
            for path in (one / name, one.parent / name, one.parent.parent / name):
                if path.is_relative_to(one) and os.path.lexists(path) and (name == file or path.is_file()):
                    return path, one
    archives = [one for one in given if one.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))]
    return (archives[0], archives[0]) if len(archives) == 1 else None
