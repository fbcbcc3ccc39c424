"""Git's commands on a checkout that may be hostile.

Its config, attributes and hooks can name programs, and its mailmap and replacements can rename authors. So only
`rev-parse` runs in it. All else runs in an empty repository that borrows its objects.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from trustworthy_rag.errors import InputError, first_line
from trustworthy_rag.ingest import limits

LINK, SUBMODULE = "120000", "160000"
_SECONDS = 120  # for each command
_ID = r"[0-9a-f]{40,64}"
_BLAMED = re.compile(rf"^({_ID}) \d+ (\d+) (\d+)$", re.MULTILINE)
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:(([0-9a-f]{2})([0-9a-f]{2})[0-9a-f]{60})\n")
# A partial clone fetches what it lacks, through any program that its config names.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_REPLACE_OBJECTS": "1"}


class GitError(InputError):
    """Git is missing, or could not do what was asked."""


class Entry(NamedTuple):
    mode: str
    id: str


class Edit(NamedTuple):
    """The blobs are None where there was no file."""

    commit: str
    before: str | None
    after: str | None


class Repository:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self._scratch = root, scratch
        hashing, _, common = self._in_checkout("--show-object-format", "--git-common-dir").partition("\n")
        self._common = root / common
        self._environment = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": str(scratch)}
        self._text("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
        self._environment |= {"GIT_OBJECT_DIRECTORY": str(self._common / "objects"), "GIT_LITERAL_PATHSPECS": "1"}
        listed = self._common / "shallow"
        self.cut_at = frozenset(re.findall(_ID, listed.read_text("ascii", "replace")) if listed.is_file() else ())
        (scratch / "shallow").write_bytes("".join(f"{one}\n" for one in self.cut_at).encode())
        self.tree, self.signature, self.latest = cache(self._tree), cache(self._signature), cache(self._latest)

    def resolve(self, revision: str) -> str | None:
        """The id of that commit."""
        if revision.startswith("-"):
            return None
        found = self._in_checkout("--quiet", "--verify", f"{revision}^{{commit}}", may_fail=True)
        return found if re.fullmatch(_ID, found) else None

    def _tree(self, commit: str) -> dict[str, Entry]:
        records = (one.partition("\t") for one in self._text("ls-tree", "-rz", commit).split("\0") if one)
        return {path: Entry(*facts.split()[::2]) for facts, _, path in records}

    def sizes(self, blobs: Sequence[str]) -> list[int]:
        sizes = self._run("cat-file", "--batch-check=%(objectsize)", lines=blobs).splitlines()
        if not all(one.isdigit() for one in sizes):
            raise GitError("this clone lacks some versions of its files")
        return list(map(int, sizes))

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """What Git LFS stands for is taken from the clone's own store, if it is there."""
        sizes = self.sizes(blobs)
        limits.check_size(max(sizes, default=0), limits.MAX_FILE_BYTES)
        output, at = self._run("cat-file", "--batch", lines=blobs), 0
        for size in sizes:
            at = output.index(b"\n", at) + 1
            data, at = output[at : at + size], at + size + 1
            if pointer := _LFS_POINTER.match(data):
                stored = Path(self._common, "lfs", "objects", *(part.decode() for part in pointer.group(2, 3, 1)))
                data = limits.file_bytes(stored) if stored.is_file() else data
            yield data

    def blame(self, commit: str, path: str) -> dict[int, str]:
        """Each line's commit, from line 1."""
        runs = _BLAMED.findall(self._text("blame", "--incremental", commit, "--", path))
        return {int(first) + step: id for id, first, count in runs for step in range(int(count))}

    def last_change(self, commit: str, path: str) -> str:
        return self._text("rev-list", "--max-count=1", commit, "--", path).strip()

    def edits(self, commit: str, path: str, most: int) -> list[Edit]:
        """The latest first, through renames."""
        flags = "--follow", "--topo-order", "--raw", "--no-abbrev", "-z", "--format=%H", f"--max-count={most}"
        fields, found, id = iter(self._text("log", *flags, commit, "--", path).split("\0")), [], ""
        for field in map(str.strip, fields):
            if not field.startswith(":"):
                id = field
                continue
            _, _, *blobs, status = field.split()
            found.append(Edit(id, *(blob if blob.strip("0") else None for blob in blobs)))
            for _path in range(2 if status[0] in "RC" else 1):
                next(fields)
        return found

    def _signature(self, commit: str) -> tuple[str, str, str]:
        """The author's name and address, and the date, as the commit claims them."""
        output = self._run("log", "--max-count=1", "--encoding=UTF-8", "--format=%an%x00%ae%x00%aI", commit, "--")
        name, address, date = output.decode(errors="replace").rstrip("\n").split("\0")
        return name, address, date

    def _latest(self, commits: Collection[str]) -> str:
        """By descent, since anyone can set a date. Only between branches does the date decide."""
        if len(commits) > 1:
            tips = self._text("merge-base", "--independent", *sorted(commits)).split()
            commits = self._text("rev-list", "--no-walk", *tips, "--").split()
        return next(iter(commits))

    def _in_checkout(self, *arguments: str, may_fail: bool = False) -> str:
        # These keep the user's own safe.directory in force.
        own = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
        command = ["-c", "core.fsmonitor=false", "rev-parse", *arguments]
        environment = own | {"GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        return os.fsdecode(_git(command, self.root, environment, may_fail=may_fail)).rstrip("\n")

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments))

    def _run(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        return _git(arguments, self._scratch, self._environment, lines)


class Repositories(ExitStack):
    """Opens each checkout once."""

    def __init__(self) -> None:
        super().__init__()
        self._opened: dict[Path, Repository | GitError] = {}

    def holding(self, path: Path) -> Repository | None:
        """The innermost. The path is resolved, and need not exist."""
        if not (root := checkout_of(path)):
            return None
        if root not in self._opened:
            try:
                self._opened[root] = Repository(root, Path(self.enter_context(TemporaryDirectory())))
            except GitError as error:
                self._opened[root] = error
        if isinstance(found := self._opened[root], GitError):
            raise found
        return found


def checkout_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def _git(
    arguments: Sequence[str], folder: Path, given: Mapping[str, str], lines: Sequence[str] = (), may_fail: bool = False
) -> bytes:
    # A relative one would lie in the working folder, which may be the checkout.
    if not (program := shutil.which("git")) or not Path(program).is_absolute():
        raise GitError("git is not installed")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            [program, *arguments],
            input="".join(f"{line}\n" for line in lines).encode(),
            cwd=folder,
            env=environment | _OFFLINE | dict(given),
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took over {_SECONDS} seconds") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be run: {first_line(error)}") from error
    if done.returncode and not may_fail:
        raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0] or "git failed")
    return done.stdout
