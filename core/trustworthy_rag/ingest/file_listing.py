"""The files behind some paths or uploads: folders walked, ZIPs opened in memory. Nothing is written to disk."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.formats import archive
from trustworthy_rag.ingest.reading import Unread

_GIT = ".git"  # no pull request can put a file there
# A document in one of these is still read, or it would be a place to hide one.
_TOOL_FOLDERS = frozenset({".hg", ".svn", "__MACOSX", "__pycache__"})
_TOOL_FILES = frozenset({".ds_store", "thumbs.db", "desktop.ini"})


@dataclass(frozen=True)
class ListedFile:
    name: str  # relative to the folder given, or to the ZIP that holds it
    file: str  # as `name`, but leading through any ZIP that was found rather than given
    full: str  # from the folder or ZIP given, that name included
    load: Callable[[], bytes]


def suffix_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def printable(name: str) -> str:
    """A name that is safe to print and to store, and the same whichever system packed it."""
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    name = "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else "\ufffd" for c in name)
    return "/".join(part for part in name.split("/") if part not in ("", ".", "..")) or "unnamed"


@dataclass
class Listing:
    readable: frozenset[str]  # only files with these suffixes are loaded, so only they count towards the total size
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
                elif path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                    self._refuse(name, "The link leads out of the folder and was not followed. Give its target too.")
                elif path.name in links:
                    self.passed_over["links to folders that are read under their own names"] += 1
                elif not os.access(path, os.R_OK) or not path.is_file():
                    self._refuse(name, "This is a broken link, a special file, or a file you may not read.")
                elif self._is_new(path):
                    source = ListedFile(name, name, printable(f"{root.name}/{name}"), partial(limits.file_bytes, path))
                    self._add(source, path.stat().st_size)

    def _add(self, source: ListedFile, size: int, *, given: bool = False, depth: int = 0) -> None:
        suffix = suffix_of(source.name)
        try:
            limits.check_size(size if suffix in self.readable else 0, limits.MAX_FILE_BYTES)
        except InputError as error:
            self._refuse(source.file, str(error))
            return
        self._count(size if suffix in self.readable else 0)
        if suffix == ".zip":
            self._add_zip(source, given, depth + 1)
        else:
            self.sources.append(source)

    def _add_zip(self, source: ListedFile, given: bool, depth: int) -> None:
        progress.report("Finding files")
        try:
            if depth > limits.MAX_ZIP_DEPTH:
                raise InputError(f"ZIPs are nested more than {limits.MAX_ZIP_DEPTH} deep. Unpack this one first.")
            members = archive.members(source.load())
            if not members:
                raise InputError("The ZIP is empty.")
        except archive.TooManyFilesError as error:
            raise InputError(f"{source.file}: {error}") from error
        except InputError as error:
            self.unread.append(Unread(source.file, str(error)))
            return
        for member in members:
            name = printable(member.name)
            file, parent = (name, source.name) if given else (f"{source.file}/{name}", source.full)
            if not self._passes_over(name) and not self._excludes(file):
                self._add(ListedFile(name, file, f"{parent}/{name}", member.load), member.size, depth=depth)

    def _is_new(self, path: Path) -> bool:
        key = path.parent.resolve() / path.name
        if key in self._seen:
            self.passed_over["files given twice"] += 1
            return False
        self._seen.add(key)
        return True

    def _excludes(self, file: str, *, given: bool = False) -> bool:
        """A ZIP that is given is like a folder that is: the patterns apply to what it holds."""
        if excluded := self.exclude.matches(file) and not (given and suffix_of(file) == ".zip"):
            self.excluded.append(file)
        return excluded

    def _passes_over(self, name: str) -> bool:
        *folders, last = name.split("/")
        a_document = suffix_of(last) in self.readable and not last.startswith("._")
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
