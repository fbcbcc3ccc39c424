"""What must be in a source letter for letter: code, links, addresses, and the names of cited files."""

import re
from dataclasses import dataclass

from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.evidence.chunks import Quote
from trustworthy_rag.retrieval.lines import lines_of
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.text.document import Span

_LINK = re.compile(r"(?:https?://|www\.|(?<=\]\()(?=[^#)]))[^\s<>\"`)\]|*]+|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CODE = re.compile(r"`+([^`\n]+)`")
_FILE = re.compile(r"(?<![\w.-])[\w.-]+\.(?:md|txt|rst|pdf|docx?|html?|csv|xlsx|pptx)\b", re.IGNORECASE)
_UNNAMED = re.compile(r"(?:passage )?\d+")


@dataclass(frozen=True)
class Missing:
    what: str  # "link", "code" or "file"
    text: str


def missing_from(passages: Passages, statement: Statement) -> Missing | None:
    if statement.code:
        return None if places_of_code(passages, statement.text) else Missing("code", statement.text)
    chunks, written = passages.chunks, statement.written
    names = (name for one in chunks for name in (one.document, one.place.file, *one.metadata.values()))
    known = " ".join("\n".join([passages.question, *(one.text for one in chunks), *names]).split())
    links = [link.rstrip(".,;:!?'/").removeprefix("mailto:") for link in _LINK.findall(written)]
    wanted = [*(Missing("link", link) for link in links), *(Missing("code", one) for one in _CODE.findall(written))]
    # Where a log does not name its passages, nothing tells a wrong file name from a right one.
    if not all(_UNNAMED.fullmatch(one.document) for one in chunks):
        wanted += [Missing("file", name) for name in _FILE.findall(statement.text)]
    return next((one for one in wanted if not _whole(one.text).search(known)), None)


def places_of_code(passages: Passages, code: str) -> list[Quote]:
    """Against a block of code the whole line must match: a command without its last argument is another command."""
    pattern, found = _whole(code.removeprefix("$ ")), []
    for number, chunk in enumerate(passages.chunks):
        matches = [Span(*one.span()) for one in pattern.finditer(chunk.text)]
        lines = [line.span for line in lines_of(chunk) if line.code] if matches else []
        longer = [span for span in lines if not pattern.fullmatch(span.of(chunk.text).removeprefix("$ "))]
        found += [Quote(number, span) for span in matches if not any(map(span.overlaps, longer))][:1]
    return found


def _whole(text: str) -> re.Pattern[str]:
    """Not as part of a longer name or host. Any run of white space is as good as another."""
    return re.compile(r"(?<![\w@-])(?<!\w\.)" + r"\s+".join(map(re.escape, text.split())) + r"(?![\w@-]|\.\w)")
