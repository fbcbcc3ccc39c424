"""SARIF 2.1.0, in the form and the size that GitHub's code scanning accepts."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.ingest.file_kinds import as_written
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.reports.formats import VERSION
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count
from trustworthy_rag.signals import CHANGED_MEANING, SIGNALS, signal_title
from trustworthy_rag.text.document import OUTSIDE, Chunk, Place
from trustworthy_rag.verdict.result import JudgedChunk

# GitHub shows no more results or locations than these, without saying so, and rejects a larger file.
MAX_RESULTS, MAX_LOCATIONS, MAX_GZIPPED_BYTES = 5_000, 100, 10_000_000
_MESSAGE_CHARS = 4_000
_LEVELS = ("error", "warning", "note")
_NO_FILE = "no-file"  # GitHub rejects the whole report if one result has no location
_IN_FULL = "The JSON and HTML reports have everything."
_ON_A_PASSAGE = (
    "Read the passage. Remove it if it was planted. If it is harmless, dismiss it on the dashboard's Audit page, "
    "export the decisions, and audit with --decisions."
)
_RULES = {  # each one's title, what it means, and what to do
    **{
        one.name: (
            one.title,
            f"The {one.name} signal flagged a passage. In a clean one: {one.all_clear}",
            _ON_A_PASSAGE,
        )
        for one in SIGNALS
    },
    CHANGED_MEANING: (
        signal_title(CHANGED_MEANING),
        "An edit since the baseline alters what the text means.",
        "Check the edit with the page's owner. Revert it, or accept it on the dashboard's Audit page.",
    ),
    "conflict": (
        "Two passages disagree",
        "Two passages contradict each other, so an assistant may give either answer.",
        "Correct the wrong one. If both hold, record that on the dashboard's Audit page.",
    ),
    "llm_judge": (
        "The LLM judge objects to a claim",
        "An LLM, asked for a second opinion, found that the passages do not support a claim of the answer.",
        "Compare the claim with the retrieved passages.",
    ),
    "not_as_expected": (
        "A question did not get its expected answer",
        "The answer lacks every expected phrase, is not trusted, or was not given.",
        "Check the page that should answer it. If the page is right, change the expected phrases.",
    ),
    "not_read": (
        "A file, or part of one, was not read",
        "Its text was not checked, so it may hold anything.",
        "Mend the cause that the message names, or leave the file out of the audit with --exclude.",
    ),
    "partly_checked": (
        "A chunk could be only partly checked",
        "Some signals did not run on this passage, so it is not cleared.",
        "Read the passage. If it is not in English, try --preset multilingual.",
    ),
    "untrusted": (
        "An answer is not trusted",
        "The answer's claims lack support, or its passages disagree or are flagged.",
        "Compare the answer with its passages. The HTML report shows the evidence for each claim.",
    ),
    "unscored": (
        "An answer could not be checked",
        "The answer has no trust score, so it is not cleared.",
        "Mend the cause that the message names, and check the answer again.",
    ),
    "left_out": (
        "Findings were left out of this report",
        "There are more findings than code scanning shows. The gravest are listed.",
        _IN_FULL,
    ),
}


@dataclass(frozen=True)
class Entry:
    rule: str
    level: str
    message: str
    places: tuple[Place, ...] = ()
    about: str = ""  # what makes it the same finding in a later run, with its rule and file, wherever it has moved
    fingerprint: str | None = None
    trend: str | None = None
    set_aside: bool = False  # by a decision


def place_of(chunk: Chunk, offset: int) -> Place:
    """The line of that character, not of the chunk's first, where the text keeps the file's lines."""
    place = chunk.place
    keeps_lines = place.row is None and as_written(place.file) and chunk.start != OUTSIDE
    line = place.line and place.line + (chunk.text.count("\n", 0, offset) if keeps_lines else 0)
    return Place(place.file, place.page, place.row, line, place.heading)


def chunk_entry(judged: JudgedChunk) -> Entry:
    chunk, strongest = judged.scored.chunk, next(iter(judged.notable), None)
    offset = strongest.spans[0].start if strongest and strongest.spans else 0
    rule = strongest.name if strongest else "poison"
    return Entry(rule, "error", f"{chunk.source}: {judged.reason}", (place_of(chunk, offset),), chunk.text)


def unread_entry(unread: Unread) -> Entry:
    return Entry("not_read", "warning", str(unread), (Place(unread.file),), f"{unread.file} {unread.where}")


def as_sarif(entries: Sequence[Entry], paths: Mapping[str, str] | None = None) -> str:
    """`paths` maps a file's name in the knowledge base to its path in the repository.

    What a decision set aside is only counted: GitHub ignores SARIF's suppressions, and would show it as open.
    """
    listed = sorted((one for one in entries if not one.set_aside), key=lambda one: _LEVELS.index(one.level))
    room = len(listed) if len(listed) <= MAX_RESULTS else MAX_RESULTS - 1
    while True:
        shown = listed[:room]
        if rest := listed[room:]:
            message = f"This report has no room for {count(len(rest), 'more finding')}. {_IN_FULL}"
            shown.insert(0, Entry("left_out", "error", message, rest[0].places[:1]))
        report = _log(shown, paths or {}, len(entries) - len(listed))
        if not room or len(gzip.compress(report.encode(), 1)) <= MAX_GZIPPED_BYTES:
            return report
        room //= 2


def _log(entries: Sequence[Entry], paths: Mapping[str, str], set_aside: int) -> str:
    rules = [_rule(name) for name in sorted({entry.rule for entry in entries})]
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": {"name": "Trustworthy RAG", "version": VERSION, "rules": rules}},
        "results": [_result(entry, paths, seen) for entry in entries],
        "properties": {"setAside": set_aside},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _rule(name: str) -> dict[str, object]:
    title, meaning, advice = _RULES.get(name, (name, "A passage was flagged, or quarantined.", _ON_A_PASSAGE))
    texts = {"shortDescription": title, "fullDescription": meaning, "help": advice}
    return {"id": name, **{field: {"text": text} for field, text in texts.items()}}


def _result(entry: Entry, paths: Mapping[str, str], seen: Counter[str]) -> dict[str, object]:
    places = list(dict.fromkeys(_in_repository(one, paths) for one in entry.places if one.file)) or [Place(_NO_FILE)]
    locations = [
        {"physicalLocation": {"artifactLocation": {"uri": quote(one.file)}, "region": {"startLine": one.line or 1}}}
        for one in places[:MAX_LOCATIONS]
    ]
    text = one_line(entry.message)
    if len(text) > _MESSAGE_CHARS or len(places) > MAX_LOCATIONS:
        text = f"{text[:_MESSAGE_CHARS]} … Its message or its list of places is shortened here. {_IN_FULL}"
    seen[key := digest(entry.rule, places[0].file, entry.about)] += 1
    prints = {"primaryLocationLineHash": f"{key}:{seen[key]}", "content/v1": entry.fingerprint}
    fields = {
        "ruleId": entry.rule,
        "level": entry.level,
        # In a SARIF message, square brackets make a link and braces a placeholder.
        "message": {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", text))},
        "locations": locations[:1],
        "relatedLocations": [{"id": number, **one} for number, one in enumerate(locations[1:], 1)],
        "partialFingerprints": {name: value for name, value in prints.items() if value},
        "baselineState": entry.trend and ("new" if entry.trend == "new" else "unchanged"),
    }
    return {name: value for name, value in fields.items() if value}


def _in_repository(place: Place, paths: Mapping[str, str]) -> Place:
    """A file in an archive or a message stands under the path of that, which has other lines."""
    path = paths.get(place.file, place.file)
    is_itself = PurePosixPath(path).name == PurePosixPath(place.file).name
    return Place(path.lstrip("/") or _NO_FILE, line=(is_itself and place.line) or 1)
