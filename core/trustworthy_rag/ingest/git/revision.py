"""Some paths of a git checkout, as a commit has them. `git archive` would leave out what its attributes name."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.file_kinds import is_opened
from trustworthy_rag.ingest.file_listing import printable
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.git.repository import LINK, SUBMODULE, GitError, Repositories, Repository, checkout_of
from trustworthy_rag.ingest.reading import Columns, Reading, Unread

_FILES_A_CALL = 200
_LINKS_FOLLOWED = 8
_NO_SUBMODULE = "This submodule is not checked out. Run git submodule update --init."


def is_revision(name: str, paths: Sequence[Path]) -> bool:
    """In the checkout of any of those paths."""
    with Repositories() as repositories:
        return any((its := repositories.holding(path.resolve())) and its.resolve(name) for path in paths)


def read_revision(name: str, paths: Sequence[Path], columns: Mapping[str, Columns], exclude: Exclusions) -> Reading:
    """Its files are named as `read_paths` names today's."""
    with Repositories() as repositories, TemporaryDirectory() as folder:
        copy, copies = _Copy(repositories, exclude), []
        for number, given in enumerate(paths):
            path = given.resolve()
            if not (repository := repositories.holding(path)) or not (commit := repository.resolve(name)):
                raise InputError(f"{given} is in no git checkout that has {name}: audit it apart.")
            shown = path if path.is_dir() else given.absolute()
            target = Path(folder, str(number), shown.parent.name, shown.name)
            try:
                copy.add(repository, commit, path, target)
            except (GitError, OSError) as error:
                raise InputError(f"{name} cannot be read ({error}): fetch it, or give a folder.") from error
            copies += [target] * target.exists()
        reading = read_paths(copies, columns, exclude)
    return replace(reading, unread=(*reading.unread, *copy.unread))


class _Copy:
    """Writes plain files only, so that nothing leads out of its folder."""

    def __init__(self, repositories: Repositories, exclude: Exclusions) -> None:
        self._repositories, self._exclude = repositories, exclude
        self._files = self._bytes = 0
        self.unread: list[Unread] = []

    def add(self, repository: Repository, commit: str, given: Path, target: Path) -> None:
        files = list(self._listed(repository, commit, given))
        limits.check_total(self._files + len(files), 0)
        for owner in dict.fromkeys(owner for owner, _, _ in files):
            its = [(target / name, blob) for one, name, blob in files if one is owner]
            for start in range(0, len(its), _FILES_A_CALL):
                progress.report("Reading the baseline", start, len(its))
                self._write(owner, its[start : start + _FILES_A_CALL])

    def _listed(self, repository: Repository, commit: str, given: Path) -> Iterator[tuple[Repository, PurePath, str]]:
        """Each file's path from `given`, and its blob."""
        for path, entry in repository.tree(commit).items():
            if not (file := repository.root / path).is_relative_to(given) or file in self._exclude.outputs:
                continue
            name = file.relative_to(given)
            if {"..", ".git"} & {part.lower() for part in name.parts}:
                raise GitError(f"it has a file called {printable(path)}")
            shown = printable(name.as_posix())
            if name.parts and self._exclude.matches(f"{shown}/" if entry.mode == SUBMODULE else shown):
                continue
            if entry.mode != SUBMODULE:
                if blob := _followed(repository, commit, path, given):
                    yield repository, name, blob
            elif checkout_of(file) == file and (inner := self._repositories.holding(file)):
                yield from self._listed(inner, entry.id, given)
            else:
                self.unread.append(Unread(shown, _NO_SUBMODULE))

    def _write(self, repository: Repository, files: Sequence[tuple[Path, str]]) -> None:
        wanted = []
        for (file, blob), size in zip(files, repository.sizes([blob for _, blob in files]), strict=True):
            file.parent.mkdir(parents=True, exist_ok=True)
            opened = is_opened(file.name)
            with file.open("wb") as stand_in:  # of a file that will be refused for its name or its size
                stand_in.truncate(opened * min(size, 2 * limits.MAX_FILE_BYTES))
            if opened and size <= limits.MAX_FILE_BYTES:
                wanted.append((file, blob))
                self._bytes += size
        self._files += len(files)
        limits.check_total(self._files, self._bytes)
        for (file, _), data in zip(wanted, repository.contents([blob for _, blob in wanted]), strict=True):
            file.write_bytes(data)


def _followed(repository: Repository, commit: str, path: str, given: Path) -> str | None:
    """A file's blob, or that of the file that a link leads to, if a folder's reading would follow it."""
    for links in range(_LINKS_FOLLOWED):
        entry, file = repository.tree(commit).get(path), repository.root / path
        if not entry or entry.mode == SUBMODULE:
            return None
        if entry.mode != LINK:
            is_inside = file.is_relative_to(given) and is_opened(file.relative_to(given).as_posix())
            return entry.id if is_inside or not links or not given.is_dir() else None
        [target] = repository.contents([entry.id])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.decode(errors="surrogateescape")))
    return None
