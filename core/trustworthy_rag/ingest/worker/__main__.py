"""The worker. It parses the bytes that it is sent, and ends when its input does."""

import faulthandler
import gc
import json
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.registry import parse_rows
from trustworthy_rag.ingest.one_file import gather_file
from trustworthy_rag.ingest.reading import Columns
from trustworthy_rag.ingest.worker import frames
from trustworthy_rag.ingest.worker.frames import Kind


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    gc.set_threshold(50_000)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a message

    def receive() -> bytes:
        return frames.read(sys.stdin.buffer, sys.maxsize)[1]

    def send(kind: Kind, value: object) -> None:
        frames.write(replies, kind, frames.as_json(value))

    def stylesheet(href: str) -> bytes | None:
        send(Kind.WANTS_STYLESHEET, href)
        return found[1:] if (found := receive()) else None

    def parse(name: str, suffix: str, data: bytes, arguments: dict[str, Any] | None) -> object:
        if arguments is None:
            return parse_rows(name, suffix, data)
        columns = {key: Columns(tuple(one["text"]), one["id"]) for key, one in arguments.pop("columns").items()}
        return gather_file(name, suffix, data, columns=columns, stylesheet=stylesheet, **arguments)

    send(Kind.DATA, None)
    with progress.listening(lambda step: send(Kind.PROGRESS, [step.done, step.total])), suppress(EOFError):
        while True:
            seconds, requests = json.loads(receive())
            files = [receive() for _ in requests]
            # The parent keeps the limits. This ends a stalled worker whose parent was killed.
            faulthandler.dump_traceback_later(seconds, exit=True)
            for name, suffix, arguments in requests:
                try:
                    send(Kind.RESULT, parse(name, suffix, files.pop(0), arguments))
                except InputError as error:
                    send(Kind.REFUSAL, str(error))
            faulthandler.cancel_dump_traceback_later()


serve()
