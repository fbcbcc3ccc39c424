"""The files behind some paths or uploads: folders walked, archives opened in memory. Nothing is written to disk."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.file_kinds import is_archive, is_opened, suffix_of
from trustworthy_rag.ingest.formats import archive
from trustworthy_rag.ingest.formats.registry import SUFFIXES, TARS
from trustworthy_rag.ingest.naming import some, unique
from trustworthy_rag.ingest.reading import Unread

_GIT = ".git"  # no pull request can put a file there
# A document in one of these is still read, or it would be a place to hide one.
_TOOL_FOLDERS = frozenset({".hg", ".svn", "__MACOSX", "__pycache__"})
_TOOL_FILES = frozenset({".ds_store", "thumbs.db", "desktop.ini", _GIT})


@dataclass(frozen=True)
class ListedFile:
    name: str  # relative to the folder given, or to the archive that holds it
    file: str  # as `name`, but leading through any archive that was found rather than given
    full: str  # from the folder or archive given, that name included
    load: Callable[[], bytes]


def printable(name: str) -> str:
    """A name that is safe to print and to store, and the same whichever system packed it."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    name = "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else "\ufffd" for c in name)
    return "/".join(part for part in name.split("/") if part not in ("", ".", "..")) or "unnamed"


def file_names(sources: Sequence[ListedFile]) -> tuple[list[tuple[str, str]], list[str]]:
    """Each source's id and file, and notes. Files that share a name are told apart by their folder or ZIP."""
    counts = Counter(source.name for source in sources)
    by_file = Counter(source.file for source in sources)
    ids = unique([s.name if counts[s.name] == 1 else s.file if by_file[s.file] == 1 else s.full for s in sources])
    files = unique([source.file if id == source.name else id for source, id in zip(sources, ids, strict=True)])
    renamed = [id for source, id in zip(sources, ids, strict=True) if id != source.name]
    notes = [f"Some files share a name, and are now called {some(renamed)}."] if renamed else []
    return list(zip(ids, files, strict=True)), notes


@dataclass
class Listing:
    exclude: Exclusions = NOTHING
    sources: list[ListedFile] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    _seen: set[Path] = field(default_factory=set)
    _files: int = 0
    _bytes: int = 0

    def add_path(self, path: Path) -> None:
        try:
            size = path.stat().st_size
        except OSError as error:
            raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
        if path.is_dir():
            self._add_folder(path.resolve())
        elif self._is_new(path) and not self._excludes(name := printable(path.name), given=True):
            full = printable(f"{path.absolute().parent.name}/{path.name}")
            self._add(ListedFile(name, name, full, partial(limits.file_bytes, path)), size, given=True)

    def add_upload(self, name: str, data: bytes) -> None:
        name = printable(name)
        if not self._passes_over(name) and not self._excludes(name, given=True):
            self._add(ListedFile(name, name, name, lambda: data), len(data), given=True)

    def _add_folder(self, root: Path) -> None:
        def relative(path: str | Path) -> str:
            return printable(Path(path).relative_to(root).as_posix())

        def refuse(error: OSError) -> None:
            if Path(error.filename) == root:
                raise InputError(f"{root} cannot be opened ({error.strerror}). Check its permissions.")
            reason = f"The folder cannot be opened ({error.strerror}). Check its permissions."
            self.unread.append(Unread(relative(error.filename), reason))

        for parent, folders, files in os.walk(root, onerror=refuse):
            progress.report("Finding files")
            self.passed_over.update({_GIT}.intersection(folders))
            inner = sorted(set(folders) - {_GIT})
            folders[:] = [one for one in inner if not self._excludes(f"{relative(Path(parent, one))}/")]
            links = [folder for folder in folders if Path(parent, folder).is_symlink()]
            for path in (Path(parent, entry) for entry in sorted(files + links)):
                name = relative(path)
                if self._passes_over(name) or self._excludes(name):
                    continue
                if self.exclude.outputs and Path(os.path.realpath(path)) in self.exclude.outputs:
                    self.passed_over[f"{name} (which this run writes)"] += 1
                elif not (target := Path(os.path.realpath(path)) if path.is_symlink() else path).is_relative_to(root):
                    self._refuse(name, "The link leads out of the folder and was not followed. Give its target too.")
                elif path.name in links:
                    self.passed_over["links to folders that are read under their own names"] += 1
                elif target != path and is_opened(name) and not is_opened(relative(target)):
                    self._refuse(name, "The link leads to a file that is not read, and was not followed.")
                elif not os.access(path, os.R_OK) or not path.is_file():
                    self._refuse(name, "This is a broken link, a special file, or a file you may not read.")
                elif self._is_new(path):
                    source = ListedFile(name, name, printable(f"{root.name}/{name}"), partial(limits.file_bytes, path))
                    self._add(source, path.stat().st_size)

    def _add(self, source: ListedFile, size: int, *, given: bool = False, depth: int = 0, held: bool = False) -> None:
        """Only a file that will be loaded counts towards the total size. One that is `held` has been counted."""
        suffix = suffix_of(source.name)
        size = size if is_opened(source.name) else 0
        try:
            limits.check_size(size, limits.MAX_FILE_BYTES)
            if suffix not in (*SUFFIXES, ".css"):
                limits.check_unknown(size)
        except InputError as error:
            self._refuse(source.file, str(error))
            return
        self._count(0 if held else size)
        if is_archive(source.name):
            self._add_archive(source, given, depth + 1)
        else:
            self.sources.append(source)

    def _add_archive(self, source: ListedFile, given: bool, depth: int) -> None:
        progress.report("Finding files")
        is_tar = suffix_of(source.name) in TARS
        try:
            if depth > limits.MAX_ZIP_DEPTH:
                raise InputError(f"Archives are nested more than {limits.MAX_ZIP_DEPTH} deep. Unpack this one first.")
            members = archive.tar_members(source.load(), self._hold) if is_tar else archive.members(source.load())
            if not members:
                raise InputError("The archive is empty.")
        except archive.TooManyFilesError as error:
            raise InputError(f"{source.file}: {error}") from error
        except InputError as error:
            self.unread.append(Unread(source.file, str(error)))
            members = []
        limits.check_total(self._files, self._bytes)
        for member in members:
            name = printable(member.name)
            file, parent = (name, source.name) if given else (f"{source.file}/{name}", source.full)
            if not self._passes_over(name) and not self._excludes(file):
                inner = ListedFile(name, file, f"{parent}/{name}", member.load)
                self._add(inner, member.size, depth=depth, held=is_tar)

    def _hold(self, size: int) -> None:
        self._bytes += size

    def _is_new(self, path: Path) -> bool:
        key = path.parent.resolve() / path.name
        if key in self._seen:
            self.passed_over["files given twice"] += 1
            return False
        self._seen.add(key)
        return True

    def _excludes(self, file: str, *, given: bool = False) -> bool:
        """An archive that is given is like a folder that is: the patterns apply to what it holds."""
        if excluded := self.exclude.matches(file) and not (given and is_archive(file)):
            self.excluded.append(file)
        return excluded

    def _passes_over(self, name: str) -> bool:
        *folders, last = name.split("/")
        a_document = suffix_of(last) in (*SUFFIXES, ".css") and not last.startswith("._")
        tools = {_GIT} if a_document else {_GIT, *_TOOL_FOLDERS}
        tool = next((part for part in folders if part in tools), last if last.lower() in _TOOL_FILES else None)
        if tool:
            self.passed_over[tool] += 1
        return tool is not None

    def _refuse(self, file: str, reason: str) -> None:
        self._count(0)
        self.unread.append(Unread(file, reason))

    def _count(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        limits.check_total(self._files, self._bytes)
