"""SARIF 2.1.0, for code-scanning tools."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from trustworthy_rag.reports.formats import VERSION, as_written
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.signals import signal_title
from trustworthy_rag.text.document import OUTSIDE, Chunk, Place
from trustworthy_rag.verdict.result import JudgedChunk

_RULES = {
    "conflict": "Two passages disagree",
    "llm_judge": "The LLM judge objects to a claim",
    "not_read": "A file, or part of one, was not read",
    "partly_checked": "A chunk could be only partly checked",
    "untrusted": "An answer is not trusted",
    "unscored": "An answer could not be checked",
}


@dataclass(frozen=True)
class Entry:
    rule: str
    level: str
    message: str
    places: tuple[Place, ...] = ()
    fingerprint: str | None = None
    trend: str | None = None
    set_aside: str | None = None  # the reason, for a finding that an analyst dismissed


def place_of(chunk: Chunk, offset: int) -> Place:
    """The line of that character, not of the chunk's first, where the text keeps the file's lines."""
    place = chunk.place
    line = place.line and place.line + (
        chunk.text.count("\n", 0, offset) if as_written(place.file) and chunk.start != OUTSIDE else 0
    )
    return Place(place.file, place.page, place.row, line, place.heading)


def chunk_entry(judged: JudgedChunk) -> Entry:
    chunk, strongest = judged.scored.chunk, next(iter(judged.notable), None)
    offset = strongest.spans[0].start if strongest and strongest.spans else 0
    rule = strongest.name if strongest else "poison"
    return Entry(rule, "error", f"{chunk.source}: {judged.reason}", (place_of(chunk, offset),))


def as_sarif(entries: Sequence[Entry], roots: Mapping[str, str] | None = None) -> str:
    """`roots` maps a file's name in the knowledge base to its path from the working folder."""
    rules = [
        {"id": rule, "shortDescription": {"text": _RULES.get(rule) or signal_title(rule)}}
        for rule in sorted({entry.rule for entry in entries})
    ]
    run = {
        "tool": {"driver": {"name": "Trustworthy RAG", "version": VERSION, "rules": rules}},
        "results": [_result(entry, roots or {}) for entry in entries],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _result(entry: Entry, roots: Mapping[str, str]) -> dict[str, object]:
    locations = [
        {
            "physicalLocation": {
                "artifactLocation": {"uri": quote(roots.get(place.file, place.file))},
                "region": {"startLine": place.line or 1},
            }
        }
        for place in entry.places
        if place.file
    ]
    optional = {
        "locations": locations[:1],
        "relatedLocations": locations[1:],
        "partialFingerprints": entry.fingerprint and {"content/v1": entry.fingerprint},
        "baselineState": entry.trend and ("new" if entry.trend == "new" else "unchanged"),
        "suppressions": entry.set_aside and [{"kind": "external", "justification": one_line(entry.set_aside)}],
    }
    # In a SARIF message, square brackets make a link and braces a placeholder.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(entry.message)))
    required = {"ruleId": entry.rule, "level": entry.level, "message": {"text": text}}
    return required | {name: value for name, value in optional.items() if value}
