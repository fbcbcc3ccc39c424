"""Where a command's results go."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from trustworthy_rag.cli.arguments import FORMATS
from trustworthy_rag.cli.terminal import erase_progress, say
from trustworthy_rag.errors import InputError
from trustworthy_rag.evidence.answers import Unchecked
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.verdict.result import Result


def format_of(arguments: Namespace) -> str:
    ending = arguments.output.suffix.lower().lstrip(".") if arguments.output else ""
    return str(arguments.format or (ending if ending in FORMATS else "text"))


def refuse_unwritable(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Before the work, so that none of it is lost, and no input is."""
    for file in filter(None, outputs):
        if file.is_dir() or not file.parent.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
            raise InputError(f"{file} cannot be written: give a file in a folder that exists and can be written to.")
        if any(file.resolve() == source.resolve() for source in filter(None, inputs)):
            raise InputError(f"{file} is also an input, and would be overwritten: give another name.")


def write(content: str | bytes, file: Path | None) -> None:
    if file is None:
        erase_progress()
        print(content, end="", flush=True, file=sys.stdout)
        return
    try:
        file.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"{file} cannot be written ({error.strerror}): check the disk, or give another.") from error


def finish_answers(results: Sequence[Result], unread: Sequence[Unread], arguments: Namespace) -> int:
    """Writes the report, and returns the exit status."""
    write(answers_report(format_of(arguments), results, unread), arguments.output)
    return exit_status(results, unread)


def exit_status(results: Sequence[Result], unread: Sequence[Unread]) -> int:
    """Also says what went wrong on the way."""
    outcomes = [result.evidence.outcome for result in results]
    failures = [outcome.reason for outcome in outcomes if isinstance(outcome, Unchecked) and outcome.failed]
    for message in dict.fromkeys([*(notice for one in results for notice in one.notices), *failures]):
        say(message)
    for one in unread:
        say(f"Not read: {one}")
    return int(bool(unread) or not all(result.clear for result in results))
