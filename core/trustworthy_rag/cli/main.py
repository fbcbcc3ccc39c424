"""The entry point. Nothing heavy is imported until the arguments are known to be good."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from trustworthy_rag import progress
from trustworthy_rag.cli.arguments import parse
from trustworthy_rag.cli.terminal import ProgressLine, say
from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.ingest.worker.process import start_early


def main(argv: Sequence[str] | None = None) -> int:
    """0: nothing to report. 1: something flagged, untrusted or unchecked. 2: an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = parse(argv)
    # OpenMP threads that spin while they wait starve any other audit or dashboard on the same cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    gc.set_threshold(50_000)  # at Python's 700, collecting takes a fifth of the time of the imports
    logging.basicConfig(format="%(message)s")
    try:
        with ProgressLine() as line, progress.listening(line):
            if not arguments.command:  # its script opens the workspace
                return int(import_module("trustworthy_rag.cli.dashboard").run(arguments))
            if arguments.command in ("ask", "audit", "check"):
                start_early()
            workspace = import_module("trustworthy_rag.services.stored").Workspace()
            return int(import_module(f"trustworthy_rag.cli.{arguments.command}").run(arguments, workspace))
    except TrustworthyRagError as error:
        say(f"Error: {error}")
    except KeyboardInterrupt:
        say("Stopped. Run the same command again to go on from the finished work.")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
    except Exception as error:  # Python's own exit status would be 1, which means "something flagged".
        if os.environ.get("TRUSTWORTHY_RAG_DEBUG"):
            raise
        say(f"Error: an unexpected {type(error).__name__} ({error}): set TRUSTWORTHY_RAG_DEBUG=1 to see where.")
    return 2
