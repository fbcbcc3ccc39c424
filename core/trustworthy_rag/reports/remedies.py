"""What to take back to the system that serves the knowledge base: a fix list, and ids to block."""

from trustworthy_rag.audit.remedies import to_put_back
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.formats import as_csv
from trustworthy_rag.reports.sarif import place_of
from trustworthy_rag.reports.visible import one_line


def fix_list(review: Review) -> str:
    links = {one.id: one.metadata.get("url", "") for one in review.overview.documents}
    settled = {one.batch: one.about for one in review.decisions.log if one.choice == "one_side"}
    rows: list[tuple[object, ...]] = []
    for number, parts in review.to_remove.items():
        finding, spans = review.finding(number), sorted(part.span for part in parts)
        chunk, decision = finding.judged.scored.chunk, parts[0].decision
        reason = f"{settled[decision.batch]}." if decision.batch in settled else finding.judged.reason
        place = (chunk.document, str(place_of(chunk, spans[0].start)), links.get(chunk.document, ""))
        outer = (one for one in spans if not any(o != one and o.start <= one.start and one.end <= o.end for o in spans))
        quote = "\n\n".join(span.of(chunk.text) for span in outer)
        rows.append(("remove", *place, quote, "", reason or "An analyst quarantined it.", decision.who, decision.note))
    for one in to_put_back(review):
        change, decision = one.change, one.decision
        place = (change.document, change.where, links.get(change.document, ""))
        rows.append(("put back", *place, one.after, one.before, change.reason, decision.who, decision.note))
    return as_csv(("action", "document", "place", "link", "quote", "put_back", "reason", "who", "note"), rows)


def ids_to_block(review: Review) -> str:
    """The documents that hold quarantined text, one a line, by the ids that their own system has."""
    own = {one.id: one.own_id or one.id for one in review.overview.documents}
    named = (one.judged.document for one in review.findings if one.quarantined)
    ids = dict.fromkeys(own.get(name, name) for name in named)  # a table's header has the name of its file
    return "".join(f"{id if id.isprintable() else one_line(id)}\n" for id in ids)
