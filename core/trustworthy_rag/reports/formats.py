"""What the reports of answers and of audits share."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from importlib.metadata import version

from trustworthy_rag.reports.visible import cell, one_line
from trustworthy_rag.reports.wording import chunk_status
from trustworthy_rag.signals import signal_title
from trustworthy_rag.verdict.result import JudgedChunk

SCHEMA_VERSION = 1
VERSION = version("trustworthy-rag")


def as_json(fields: dict[str, object]) -> str:
    """ASCII only, so that no control character reaches a terminal."""
    return json.dumps({"schema_version": SCHEMA_VERSION, **fields}, indent=1, allow_nan=False) + "\n"


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows([cell(value) for value in row] for row in rows)
    return "\ufeff" + text.getvalue()


def chunk_fields(judged: JudgedChunk) -> dict[str, object]:
    scored, chunk = judged.scored, judged.scored.chunk
    return {
        "document": chunk.document,
        "text": chunk.text,
        "start": chunk.start,
        "place": asdict(chunk.place),
        "metadata": dict(chunk.metadata),
        "poison": judged.poison,
        "flagged": judged.flagged,
        "partly_checked": bool(scored.partly_checked),
        "signals": [asdict(signal) for signal in scored.signals],
    }


def chunk_lines(judged: JudgedChunk, label: str) -> list[str]:
    """For a terminal."""
    chunk = judged.scored.chunk
    similarity = "" if judged.scored.similarity is None else f"similarity {judged.scored.similarity:.2f}, "
    status = chunk_status(judged).upper() if judged.flagged else chunk_status(judged)
    lines = [f"  {label}{one_line(chunk.source)}: {status} ({similarity}poison {judged.poison:.2f})"]
    for signal in judged.notable:
        lines.append(f"      {signal_title(signal.name)}: {one_line(signal.reason)}")
        lines += [f"        > {one_line(span.of(chunk.text))}" for span in signal.spans]
    return lines
