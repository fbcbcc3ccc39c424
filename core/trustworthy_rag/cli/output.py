"""Where a command's results go."""

import errno
import os
import secrets
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from trustworthy_rag.cli.arguments import FORMATS
from trustworthy_rag.cli.terminal import erase_progress, say
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.answers import Unchecked
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.verdict.result import Result

_ENDINGS = {f".{format}": format for format in FORMATS} | {".md": "markdown", ".txt": "text"}


def _targets(arguments: Namespace) -> list[tuple[str, Path | None]]:
    """--format decides for one file. Among several, it decides only for those whose ending names no format."""
    files: list[Path] = arguments.output
    if not files or (arguments.format and len(files) == 1):
        return [(arguments.format or "text", next(iter(files), None))]
    return [(_ENDINGS.get(file.suffix.lower(), arguments.format or "text"), file) for file in files]


def prints_text(arguments: Namespace) -> bool:
    return _targets(arguments) == [("text", None)]


def write_reports(report: Callable[[str], str], arguments: Namespace) -> None:
    """`report` takes a format."""
    for format, file in _targets(arguments):
        write(report(format), file)


def refuse_formats(arguments: Namespace, unfit: Sequence[str], why: str) -> None:
    if wanted := next((format for format, _ in _targets(arguments) if format in unfit), None):
        *some, last = (format for format in FORMATS if format not in unfit)
        raise InputError(f"{why} to write as {wanted.upper()}: use {', '.join(some)} or {last}.")


def refuse_unwritable(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Before the work, so that none of it is lost, and no input is."""
    files = list(filter(None, outputs))
    for at, file in enumerate(files):
        changed = [file] * file.exists() + [file.resolve().parent] * (not _is_stream(file))
        if file.is_dir() or not file.parent.is_dir() or not all(os.access(one, os.W_OK) for one in changed):
            raise InputError(f"{file} cannot be written: give a file in a folder that exists and can be written to.")
        if any(file.resolve() == source.resolve() for source in filter(None, inputs)):
            raise InputError(f"{file} is also an input, and would be overwritten: give another name.")
        if not _is_stream(file) and file.resolve() in (other.resolve() for other in files[:at]):
            raise InputError(f"{file} is given for two outputs: give each its own file.")


def write(content: str | bytes, file: Path | None) -> None:
    """A file then holds all of it, or what it held before."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if file is None:
            _print(data)
        elif _is_stream(file):
            file.write_bytes(data)
        else:
            _replace(file.resolve(), data)
    except BrokenPipeError:  # as after `| head`, which needs no message
        raise
    except OSError as error:
        raise InputError(
            f"{file or 'The output'} cannot be written ({error.strerror}): check the disk, or give another file."
        ) from error


def _is_stream(file: Path) -> bool:
    """Such as a named pipe or /dev/stdout, which is written to and must not be replaced."""
    return file.exists() and (not file.is_file() or file.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def _print(data: bytes) -> None:
    if sys.stdout is None:
        raise OSError(errno.EBADF, "stdout is closed")
    erase_progress()
    try:
        print(data.decode(), end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        raise


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())  # some file systems report a full disk only now
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def exit_status(results: Sequence[Result], unread: Sequence[Unread]) -> int:
    """Also says what went wrong on the way."""
    outcomes = [result.evidence.outcome for result in results]
    failures = [outcome.reason for outcome in outcomes if isinstance(outcome, Unchecked) and outcome.failed]
    for message in dict.fromkeys([*(notice for one in results for notice in one.notices), *failures]):
        say(message)
    for one in unread:
        say(f"Not read: {one}")
    return int(bool(unread) or not all(result.clear for result in results))
