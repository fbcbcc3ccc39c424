"""What to take back to the system that serves the knowledge base: a fix list, ids to block, a cleaned copy."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.decisions.rulings import Quarantined
from trustworthy_rag.audit.evidence import FoundChange
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.ingest.naming import unique
from trustworthy_rag.reports.formats import as_csv, as_written
from trustworthy_rag.reports.sarif import place_of
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.document import OUTSIDE, Document, Span
from trustworthy_rag.text.labels import labels_in, spelled_out
from trustworthy_rag.text.prose import is_prose


def _rejected(review: Review) -> list[tuple[FoundChange, Decision]]:
    return [(one.found, one.decision) for one in review.changes if one.decision and one.decision.choice == "reject"]


def _to_remove(review: Review) -> list[tuple[Finding, Quarantined]]:
    """The quarantined text, but for that whose only fault is a rejected change: it is put back instead."""
    rejected = _rejected(review)
    batches = {decision.batch for _, decision in rejected}
    changed = {at for found, _ in rejected for at in found.chunks}
    others = review.scores.drop(columns=CHANGED_MEANING, errors="ignore").max(axis=1) >= review.profile.poison_threshold
    parts: dict[tuple[int, Span], tuple[Finding, Quarantined]] = {}
    for one in review.findings:
        for part in one.quarantined:
            if part.decision.batch not in batches or changed.isdisjoint(part.chunks) or others[one.number]:
                parts.setdefault((one.number, part.span), (one, part))
    return list(parts.values())


def fix_list(review: Review) -> str:
    links = {one.id: one.metadata.get("url", "") for one in review.overview.documents}
    settled = {one.batch: one.about for one in review.decisions.log if one.choice == "one_side"}
    rows: list[tuple[object, ...]] = []
    for finding, part in _to_remove(review):
        chunk, decision = finding.judged.scored.chunk, part.decision
        reason = f"{settled[decision.batch]}." if decision.batch in settled else finding.judged.reason
        place = (chunk.document, str(place_of(chunk, part.span.start)), links.get(chunk.document, ""))
        quote = part.span.of(chunk.text)
        rows.append(("remove", *place, quote, "", reason or "An analyst quarantined it.", decision.who, decision.note))
    for found, decision in _rejected(review):
        change = found.change
        place = (change.document, change.where, links.get(change.document, ""))
        rows.append(("put back", *place, change.after, change.before, change.reason, decision.who, decision.note))
    return as_csv(("action", "document", "place", "link", "quote", "put_back", "reason", "who", "note"), rows)


def ids_to_block(review: Review) -> str:
    """The documents that hold quarantined text, one a line, by the ids that their own system has."""
    own = {one.id: one.own_id or one.id for one in review.overview.documents}
    named = (one.judged.document for one in review.findings if one.state == "quarantined")
    ids = dict.fromkeys(own.get(name, name) for name in named)  # a table's header has the name of its file
    return "".join(f"{id if id.isprintable() else one_line(id)}\n" for id in ids)


def cleaned_documents(documents: Sequence[Document], review: Review) -> list[Document]:
    """Without the quarantined text, and with rejected changes put back."""
    edits: defaultdict[str, list[tuple[Span, str]]] = defaultdict(list)
    labels: defaultdict[str, str] = defaultdict(str)  # the quarantined ones, by document or table
    restored = []
    fields: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for change in (found.change for found, _ in _rejected(review)):
        if change.field:
            fields[change.document][change.field] = change.before
        elif change.span is None:
            restored.append(Document(change.document, change.before, change.place.file, change.place.row))
        else:
            edits[change.document].append((change.span, change.before if change.after else f"\n\n{change.before}\n\n"))
    for finding, part in _to_remove(review):
        chunk = finding.judged.scored.chunk
        if chunk.start == OUTSIDE:
            labels[chunk.document] += f"\n{part.span.of(chunk.text)}"
        else:
            edits[chunk.document].append((part.span.shifted(chunk.start), ""))
    # As plain text, a flagged hidden passage would look like any other, and no later audit could find it.
    undecided = (
        one for one in review.findings if one.state == "open" or (one.partly_quarantined and one.judged.flagged)
    )
    for chunk in (finding.judged.scored.chunk for finding in undecided):
        if not as_written(chunk.place.file) and chunk.start != OUTSIDE:
            edits[chunk.document] += [(item.span.shifted(chunk.start), "") for item in chunk.hidden]
    documents = [replace(one, metadata={**one.metadata, **fields[one.id]}) for one in documents]
    cleaned = [_cleaned(one, edits[one.id]) if edits[one.id] else one for one in documents]
    cleaned = [_without(one, labels[one.id], labels[one.file]) for one in cleaned]
    return [document for document in (*cleaned, *restored) if document.text.strip()]


def _without(document: Document, own: str, of_table: str) -> Document:
    """A row's labels are quarantined together, so only fields without words stay. A header takes its column along."""
    if not own and not of_table:
        return document
    kept = {
        name: value
        for name, value in document.metadata.items()
        if not (own and labels_in(value)) and not (" " in (words := spelled_out(name)) and words in of_table)
    }
    return replace(document, metadata=kept)


def _cleaned(document: Document, edits: list[tuple[Span, str]]) -> Document:
    """A row's text includes the passages of its other columns, so those go too if they were removed from it."""
    text = _edited(document.text, edits)
    metadata = {name: value for name, value in document.metadata.items() if value in text or not is_prose(value)}
    return replace(document, text=text, metadata=metadata, marks=(), hidden=())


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
            row = dict(one.metadata) | {"id": one.own_id or one.id, "text": one.text}
            tables[one.file].append(json.dumps(row, ensure_ascii=False) + "\n")
        else:
            files.append((one.file if as_written(one.file) else f"{one.file}.txt", one.text))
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
