"""Messages and progress, on stderr."""

import shutil
import sys
import time
from collections.abc import Sequence
from typing import Self

from trustworthy_rag.progress import Step
from trustworthy_rag.reports.visible import one_line

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 5.0
_ERASE = "\r\x1b[K"


def say(message: str) -> None:
    print(_ERASE * sys.stderr.isatty() + one_line(message), file=sys.stderr, flush=True)


def erase_progress() -> None:
    if sys.stderr.isatty():
        print(_ERASE, end="", file=sys.stderr, flush=True)


def choose(what: str, choices: Sequence[str], *, numbered: bool = True) -> str:
    """Asks on the terminal. Enter alone takes the first."""
    distinct = list(dict.fromkeys(choices))
    keyed = {str(number) if numbered else one: one for number, one in enumerate(distinct, 1)}
    listed = ", ".join(f"{key}) {one}" if numbered else one for key, one in keyed.items())
    while True:
        erase_progress()
        print(one_line(f"{what}: {listed} [{next(iter(keyed))}]"), end=" ", file=sys.stderr, flush=True)
        typed = sys.stdin.readline().strip()
        if not typed or typed in keyed or typed in distinct:
            return keyed.get(typed, typed) or distinct[0]


class ProgressLine:
    """One line, redrawn, on a terminal. In a log, a line every few seconds and at the start of each download."""

    def __init__(self) -> None:
        self._shown = Step("")
        self._at = time.monotonic()

    def __call__(self, step: Step) -> None:
        waited, fresh = time.monotonic() - self._at, step.label != self._shown.label
        if sys.stderr.isatty() and (fresh or waited > _REDRAW_SECONDS):
            width = shutil.get_terminal_size().columns - 1
            print(_ERASE + one_line(str(step))[:width], end="", file=sys.stderr, flush=True)
        elif not sys.stderr.isatty() and (waited > _LOG_SECONDS or (fresh and step.unit == "MB")):
            say(str(step))
        else:
            return
        self._shown, self._at = step, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        erase_progress()
