"""Messages and progress, on stderr."""

import shutil
import sys
import time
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
