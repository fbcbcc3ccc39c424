"""Where code scanning looks for a file: from the repository's root, whatever folder was read or worked in."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from trustworthy_rag.ingest.git.repository import checkout_of
from trustworthy_rag.ingest.locating import locate
from trustworthy_rag.services.stored import KnowledgeBase


def paths_of(base: KnowledgeBase | None) -> list[Path]:
    """Those that it was last read from."""
    return [Path(one) for one in base.origin.source.options.get("paths", ())] if base else []


def repository_paths(files: Iterable[str], given: Sequence[Path]) -> dict[str, str]:
    """For each file that was read from what is `given`. Outside a git checkout, the working folder is the root."""
    located = [one.resolve() if one.is_dir() else one.parent.resolve() / one.name for one in given]
    roots = {one: checkout_of(one) or Path.cwd() for one in located}
    paths = {}
    for file in set(filter(None, files)):
        if (found := locate(PurePosixPath(file), located)) and found[0].is_relative_to(root := roots[found[1]]):
            paths[file] = found[0].relative_to(root).as_posix()
    return paths
