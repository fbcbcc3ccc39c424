"""What a report says about where and when it was made: in words, in fields and in its file's name."""

import re
import unicodedata

from trustworthy_rag.evidence.answers import Provenance
from trustworthy_rag.reports.wording import moment

CHANGED = "The knowledge base has changed since, so this may be out of date."
FIELDS = ("knowledge_base", "asked_at", "knowledge_base_changed")
_LONGEST_NAME = 50  # characters; at four bytes each, a file's name stays under 255


def provenance_line(made: Provenance) -> str:
    when = f"on {moment(made.asked_at)}" if made.asked_at else "at a time that was not recorded"
    return f"Knowledge base: {made.knowledge_base}. Asked {when}." + f" {CHANGED}" * bool(made.changed)


def provenance_fields(made: Provenance | None) -> dict[str, object]:
    values = (made.knowledge_base, made.asked_at, made.changed) if made else (None, None, None)
    return dict(zip(FIELDS, values, strict=True))


def file_stem(name: str, kind: str, when: str | None, *, changed: bool | None = False) -> str:
    """Such as team-wiki-answer-7-2026-03-01-outdated. Of a hostile name, only letters and digits are kept."""
    words = re.findall(r"\w+", unicodedata.normalize("NFC", name).lower()[:_LONGEST_NAME])
    return "-".join(filter(None, [*words, kind, (when or "")[:10], "outdated" * bool(changed)]))
