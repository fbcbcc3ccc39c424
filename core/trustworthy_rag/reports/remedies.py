"""What to take back to the system that serves the knowledge base: a fix list, ids to block, a cleaned copy."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence

from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.documents.document import Document, Span
from trustworthy_rag.documents.naming import unique
from trustworthy_rag.reports.formats import as_csv, reasons
from trustworthy_rag.reports.visible import one_line

_KEPT_AS_WRITTEN = (".md", ".markdown", ".mdx", ".rst", ".txt", ".text")


def _quarantined(review: Review) -> list[Finding]:
    return [finding for finding in review.findings if finding.state == "quarantined"]


def fix_list(review: Review) -> str:
    """A rejected change is listed once, as text to put back, and not as the chunks that it withholds."""
    links = {one.id: one.metadata.get("url", "") for one in review.overview.documents}
    rejected = [
        (one.found.change, one.decision) for one in review.changes if one.decision and one.decision.choice == "reject"
    ]
    settled = {one.batch: one.about for one in review.decisions.log if one.choice == "one_side"}
    rows: list[tuple[object, ...]] = []
    for finding in _quarantined(review):
        chunk, decision = finding.judged.scored.chunk, finding.decision
        if decision and all(decision.batch != other.batch for _, other in rejected):
            reason = f"{settled[decision.batch]}." if decision.batch in settled else reasons(finding.judged)
            place = (chunk.document, str(chunk.place), links[chunk.document])
            rows.append(
                ("remove", *place, chunk.text, "", reason or "An analyst quarantined it.", decision.who, decision.note)
            )
    for change, decision in rejected:
        place = (change.document, str(change.place), links.get(change.document, ""))
        rows.append(("put back", *place, change.after, change.before, change.reason, decision.who, decision.note))
    return as_csv(("action", "document", "place", "link", "quote", "put_back", "reason", "who", "note"), rows)


def ids_to_block(review: Review) -> str:
    """The documents that hold quarantined text, one a line."""
    ids = dict.fromkeys(finding.judged.scored.chunk.document for finding in _quarantined(review))
    return "".join(f"{id if id.isprintable() else one_line(id)}\n" for id in ids)


def cleaned_documents(documents: Sequence[Document], review: Review) -> list[Document]:
    """Without the quarantined chunks, and with rejected changes put back."""
    edits: defaultdict[str, list[tuple[Span, str]]] = defaultdict(list)
    restored, rejections = [], set()
    for one in review.changes:
        if one.decision and one.decision.choice == "reject":
            change = one.found.change
            rejections.add(one.decision.batch)
            if change.span is None:
                restored.append(Document(change.document, change.before, change.place.file, change.place.row))
            else:
                edits[change.document].append(
                    (change.span, change.before if change.after else f"\n\n{change.before}\n\n")
                )
    for finding in _quarantined(review):
        if finding.decision and finding.decision.batch not in rejections:
            edits[finding.judged.scored.chunk.document].append((finding.judged.scored.chunk.span, ""))
    cleaned = [
        Document(one.id, _edited(one.text, edits[one.id]), one.file, one.row, metadata=one.metadata)
        for one in documents
    ]
    return [document for document in (*cleaned, *restored) if document.text.strip()]


def _edited(text: str, edits: list[tuple[Span, str]]) -> str:
    pieces, done = [], 0
    for span, new in sorted(edits):
        pieces += [text[done : max(span.start, done)], new]
        done = max(done, span.end)
    return "".join(pieces) + text[done:]


def cleaned_zip(documents: Sequence[Document], review: Review) -> bytes:
    """Text files keep their names. Other files become NAME.txt, and tables NAME.jsonl."""
    files: list[tuple[str, str]] = []
    tables: defaultdict[str, list[str]] = defaultdict(list)
    for one in cleaned_documents(documents, review):
        if one.row is not None:
            row = dict(one.metadata) | {"id": one.id, "text": one.text}
            tables[one.file].append(json.dumps(row, ensure_ascii=False) + "\n")
        else:
            files.append((one.file if one.file.lower().endswith(_KEPT_AS_WRITTEN) else f"{one.file}.txt", one.text))
    files += [
        (file if file.lower().endswith(".jsonl") else f"{file}.jsonl", "".join(rows)) for file, rows in tables.items()
    ]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, (_, text) in zip(unique([_inside(name) for name, _ in files]), files, strict=True):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def _inside(name: str) -> str:
    """A name that no unpacker can take for a place outside its folder."""
    parts = (re.sub(r"[:\x00-\x1f]", "_", part) for part in re.split(r"[\\/]", name))
    return "/".join(part for part in parts if part.strip(". "))
