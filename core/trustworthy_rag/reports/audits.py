"""Reports on an audit, in three depths, since they quote private pages."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Literal

from trustworthy_rag.audit.decisions.log import CHOICES, Decision
from trustworthy_rag.audit.evidence import FoundChange, FoundConflict, FoundLink, digest
from trustworthy_rag.audit.review import Finding, Review, Reviewed
from trustworthy_rag.reports import markup
from trustworthy_rag.reports.charts.chunks import score_histogram
from trustworthy_rag.reports.formats import as_csv, as_json, chunk_fields, chunk_lines
from trustworthy_rag.reports.sarif import Entry, as_sarif, chunk_entry, place_of
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import figures, headline, unapplied, unplaced
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.text.document import Place

Detail = Literal["summary", "findings", "everything"]


def usual_detail(format: str) -> Detail:
    """A program gets every chunk, and a person the findings."""
    return "everything" if format == "json" else "findings"


def audit_report(
    format: str,
    review: Review,
    detail: Detail,
    when: str = "",
    paths: Mapping[str, str] | None = None,
    changed: bool = False,
) -> str:
    """`paths` gives SARIF each file's path from the working folder. `changed`: the knowledge base has, since."""
    if format == "json":
        return as_json(_fields(review, detail) | {"created": when or None, "knowledge_base_changed": changed})
    if format == "html":
        return _html(review, detail, when, changed)
    if format == "csv" and detail == "summary":
        return as_csv(("figure", "count"), asdict(review.summary).items())
    if format == "csv":
        header = ("kind", "document", "place", "score", "state", "trend", "reason", "text", "who", "when", "note")
        return as_csv(header, _rows(review, detail))
    if format == "sarif":
        entries = list(_entries(review))
        bare = [
            replace(one, message="See the full report.", set_aside=one.set_aside and "Set aside.") for one in entries
        ]
        return as_sarif(bare if detail == "summary" else entries, paths)
    return "\n".join(_lines(review, detail)) + "\n"


def _listed(review: Review, detail: Detail) -> list[Finding]:
    if detail == "everything":
        return review.all_chunks
    return [] if detail == "summary" else [*review.findings, *review.partly_checked]


def _in_force(review: Review) -> list[Decision]:
    return [one for one in review.decisions.log if not one.undone]


def _fields(review: Review, detail: Detail) -> dict[str, object]:
    overview = review.overview
    fields: dict[str, object] = {
        "name": overview.name,
        "detail": detail,
        "summary": asdict(review.summary),
        "preset": overview.preset,
        "models": dict(overview.models),
        "profile": asdict(review.profile),
        "sha256": overview.sha256,
    }
    if detail == "summary":
        return fields
    listed = _listed(review, detail)
    quoted = {finding.judged.scored.chunk.document for finding in listed}
    return fields | {
        "chunks": [chunk_fields(one.judged) | {"state": one.state} | _standing(one) for one in listed],
        "conflicts": [_conflict_fields(one, review) for one in review.conflicts],
        "groups": [review.audit.index["document"].iloc[list(group)].tolist() for group in overview.groups],
        "changes": [_change_fields(one, review) for one in review.changes],
        "links": [_link_fields(one) for one in overview.links or () if detail == "everything" or one.score or one.new],
        "replacements": [
            {"documents": review.audit.index["document"].iloc[list(pair)].tolist()}
            for pair in overview.replaced.items()
        ],
        "gone": [chunk_fields(one.judged) for one in review.gone],
        "gone_conflicts": [one.sentences for one in review.gone_conflicts],
        "not_read": [asdict(one) for one in overview.unread],
        "notes": _notes(review),
        "decisions": [_decision_fields(one) for one in _in_force(review)],
        "documents": [asdict(one) for one in overview.documents if detail == "everything" or one.id in quoted],
    }


def _link_fields(link: FoundLink) -> dict[str, object]:
    return {name: value for name, value in vars(link).items() if name != "chunks"}


def _notes(review: Review) -> list[str]:
    return [*review.overview.notes, *unplaced(review), *unapplied(review)]


def _decision_fields(decision: Decision) -> dict[str, object]:
    """Without its text, which may be from a page that this report does not quote."""
    return {name: value for name, value in vars(decision).items() if name not in ("quote", "anchors", "seen")}


def _standing(one: Finding | Reviewed[FoundConflict] | Reviewed[FoundChange]) -> dict[str, object]:
    return {"trend": one.trend, "decision": one.decision and one.decision.choice}


def _sides(found: FoundConflict, review: Review) -> list[tuple[str, Place]]:
    quotes = (found.conflict.first, found.conflict.second)
    chunks = [review.audit.chunks[quote.chunk].scored.chunk for quote in quotes]
    return [(chunk.document, place_of(chunk, quote.span.start)) for chunk, quote in zip(chunks, quotes, strict=True)]


def _conflict_fields(reviewed: Reviewed[FoundConflict], review: Review) -> dict[str, object]:
    sides = _sides(reviewed.found, review)
    return {
        "documents": [document for document, _ in sides],
        "places": [asdict(place) for _, place in sides],
        "sentences": reviewed.found.sentences,
        "score": reviewed.found.conflict.score,
    } | _standing(reviewed)


def _change_fields(reviewed: Reviewed[FoundChange], review: Review) -> dict[str, object]:
    return asdict(reviewed.found.change) | {"flagged": review.alters_meaning(reviewed.found)} | _standing(reviewed)


def _html(review: Review, detail: Detail, when: str, changed: bool) -> str:
    overview, listed = review.overview, _listed(review, detail)
    quoted = {finding.judged.scored.chunk.document for finding in listed}
    profile = {name.replace("_", " "): value for name, value in asdict(review.profile).items() if value != {}}
    return markup.page(
        "audit.html",
        review=review,
        detail=detail,
        when=when,
        changed=changed,
        histogram=score_histogram(review),
        by_signal=(review.scores[review.table["flagged"]] >= review.profile.poison_threshold).sum().to_dict(),
        decisions=_in_force(review),
        notes=_notes(review),
        others=[finding for finding in listed if finding.state == "not flagged"],
        settings=[
            ("preset", overview.preset),
            *((f"{job} model", name) for job, name in overview.models),
            *profile.items(),
        ],
        hashes=[(one.id, one.sha256) for one in overview.documents if one.id in quoted],
    )


def _signature(decision: Decision | None) -> tuple[str, str, str]:
    return (decision.who, decision.when, decision.note) if decision else ("", "", "")


def _state(decision: Decision | None) -> str:
    return CHOICES[decision.choice].lower() if decision else "open"


def _against(found: FoundConflict) -> str:
    return f"“{found.sentences[0]}” against “{found.sentences[1]}”"


def _rows(review: Review, detail: Detail) -> Iterator[tuple[object, ...]]:
    for one in _listed(review, detail):
        chunk = one.judged.scored.chunk
        place = (chunk.document, str(chunk.place), one.judged.poison)
        yield "chunk", *place, one.state, one.trend, one.judged.reason, chunk.text, *_signature(one.decision)
    for conflict in review.conflicts:
        (first, here), (second, there) = _sides(conflict.found, review)
        standing = (conflict.found.conflict.score, _state(conflict.decision), conflict.trend)
        reason = f"It disagrees with {second} ({there})."
        yield "conflict", first, str(here), *standing, reason, _against(conflict.found), *_signature(conflict.decision)
    for changed in review.changes:
        change = changed.found.change
        standing = (change.severity, _state(changed.decision), changed.trend)
        text = f"Before: {change.before}\nAfter: {change.after}"
        where = (change.document, change.where)
        yield change.kind, *where, *standing, change.reason, text, *_signature(changed.decision)
    for gone in review.gone:
        chunk = gone.judged.scored.chunk
        place = (chunk.document, str(chunk.place), gone.judged.poison)
        yield "chunk", *place, "", "gone", gone.judged.reason, chunk.text, *_signature(None)
    for unread in review.overview.unread:
        yield "not read", unread.file, unread.where, None, "", "", unread.reason, "", "", "", ""


def _set_aside(decision: Decision | None) -> str | None:
    return f"{CHOICES[decision.choice]} by {decision.who}. {decision.note}" if decision else None


def _entries(review: Review) -> Iterator[Entry]:
    for one in review.findings:
        aside = {"dismissed": _set_aside(one.decision), "excepted": "An exception or an accepted change covers it."}
        chunk = one.judged.scored.chunk
        entry = replace(chunk_entry(one.judged), fingerprint=digest(chunk.document, chunk.text), trend=one.trend)
        yield replace(entry, set_aside=aside.get(one.state))
    for conflict in review.conflicts:
        places = tuple(place for _, place in _sides(conflict.found, review))
        message = f"Two passages disagree: {_against(conflict.found)}"
        yield Entry(
            "conflict", "warning", message, places, conflict.found.key, conflict.trend, _set_aside(conflict.decision)
        )
    for changed in review.changes:
        if review.alters_meaning(changed.found) and not changed.found.chunks:  # the others are among the findings
            change, accepted = changed.found.change, changed.decision and changed.decision.choice == "accept"
            aside_by = _set_aside(changed.decision) if accepted else None
            yield Entry(
                CHANGED_MEANING, "error", change.reason, (change.place,), changed.found.key, changed.trend, aside_by
            )
    for partly in review.partly_checked:
        yield replace(chunk_entry(partly.judged), rule="partly_checked", level="note")
    for unread in review.overview.unread:
        yield Entry("not_read", "warning", str(unread), (Place(unread.file),))


def _lines(review: Review, detail: Detail) -> Iterator[str]:
    yield headline(review.summary)
    yield " · ".join(f"{label} {number:,}" for label, number in figures(review.summary))
    if detail == "summary":
        return
    sections: dict[str, list[str]] = {
        "Chunks": [
            line for one in _listed(review, detail) for line in chunk_lines(one.judged, _label(one.state, one.trend))
        ],
        "Conflicts": [line for one in review.conflicts for line in _conflict_lines(one, review)],
        "Changes": [_change_line(one, review) for one in review.changes],
        "Resolved": [f"  {one_line(one.judged.scored.chunk.source)}" for one in review.gone]
        + [f"  {one_line(_against(one))}" for one in review.gone_conflicts],
        "Not read": [f"  {one_line(str(one))}" for one in review.overview.unread],
        "Notes": [f"  {one_line(note)}" for note in _notes(review)],
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", f"{title}:", *lines)


def _conflict_lines(reviewed: Reviewed[FoundConflict], review: Review) -> Iterator[str]:
    openings = (_label(_state(reviewed.decision), reviewed.trend), "  against ")
    sides = _sides(reviewed.found, review)
    for opening, (_, place), sentence in zip(openings, sides, reviewed.found.sentences, strict=True):
        yield f"  {opening}{one_line(f'{place}: {sentence}')}"


def _change_line(reviewed: Reviewed[FoundChange], review: Review) -> str:
    change, flag = reviewed.found.change, ", FLAGGED" if review.alters_meaning(reviewed.found) else ""
    told = one_line(f"{change.document}, {change.kind}{flag}: {change.reason}")
    return f"  {_label(_state(reviewed.decision), reviewed.trend)}{told}"


def _label(state: str, trend: str | None) -> str:
    told = [word for word in (state, trend) if word and word not in ("open", "not flagged")]
    return f"[{', '.join(told)}] " if told else ""
