"""Reports on an audit, in three depths, since they quote private pages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Literal

from trustworthy_rag.audit.commits.authors import commits_of
from trustworthy_rag.audit.commits.commit import LastCommit
from trustworthy_rag.audit.decisions.log import CHOICES, Decision
from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.evidence import FoundChange, FoundConflict, FoundLink, digest
from trustworthy_rag.audit.page_pairs import PagePair, sides
from trustworthy_rag.audit.review import Finding, Review, Reviewed
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.reports import markdown, markup
from trustworthy_rag.reports.charts.chunks import score_histogram
from trustworthy_rag.reports.differences import bracketed, commit_places, diff_text, differing_words, side_facts
from trustworthy_rag.reports.formats import as_csv, as_json, chunk_fields, chunk_lines
from trustworthy_rag.reports.provenance import CHANGED
from trustworthy_rag.reports.sarif import Entry, as_sarif, chunk_entry, place_of, unread_entry
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import figures, headline, moment, unapplied, unplaced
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
    """`paths` gives SARIF each file's path in the repository. `changed`: the knowledge base has, since."""
    if format == "json":
        return as_json(_fields(review, detail) | {"created": when or None, "knowledge_base_changed": changed})
    if format == "html":
        return _html(review, detail, when, changed)
    if format == "csv" and detail == "summary":
        return as_csv(("figure", "count"), asdict(review.summary).items())
    if format == "csv":
        header = ("kind", "document", "place", "score", "state", "trend", "reason", "text", "who", "when", "note")
        return as_csv((*header, "stake", "commit", "author", "date"), _rows(review, detail))
    if format == "sarif":
        entries = list(_entries(review))
        bare = [replace(one, message="See the full report.") for one in entries]
        return as_sarif(bare if detail == "summary" else entries, paths)
    if format == "markdown":
        return _markdown(review, detail, when, changed)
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
        "chunks": [_finding_fields(one) | {"state": one.state} | _standing(one) for one in listed],
        "conflicts": [_pair_fields(one, review) for one in review.page_pairs],
        "groups": [review.audit.index["document"].iloc[list(group)].tolist() for group in overview.groups],
        "changes": [its for at, edit in enumerate(review.edits) for its in _change_fields(edit, at)],
        "links": [_link_fields(one) for one in overview.links or () if detail == "everything" or one.score or one.new],
        "replacements": [
            {"documents": review.audit.index["document"].iloc[list(pair)].tolist()}
            for pair in overview.replaced.items()
        ],
        "gone": [_finding_fields(one) for one in review.gone],
        "gone_conflicts": [one.sentences for one in review.gone_conflicts],
        "not_read": [asdict(one) for one in overview.unread],
        "notes": _notes(review),
        "decisions": [_decision_fields(one) for one in _in_force(review)],
        "documents": [asdict(one) for one in overview.documents if detail == "everything" or one.id in quoted],
    }


def _finding_fields(finding: Finding) -> dict[str, object]:
    return chunk_fields(finding.judged) | _commit_field(finding.last_commit)


def _commit_field(commit: LastCommit | None) -> dict[str, object]:
    return {"last_commit": commit and asdict(commit)}


def _link_fields(link: FoundLink) -> dict[str, object]:
    return {name: value for name, value in vars(link).items() if name != "chunks"}


def _notes(review: Review) -> list[str]:
    return [*review.overview.notes, *unplaced(review), *unapplied(review)]


def _decision_fields(decision: Decision) -> dict[str, object]:
    """Without its text, which may be from a page that this report does not quote."""
    return {name: value for name, value in vars(decision).items() if name not in ("quote", "anchors", "seen")}


def _standing(one: Finding | PagePair | Reviewed[FoundConflict] | Reviewed[FoundChange]) -> dict[str, object]:
    return {"trend": one.trend, "decision": one.decision and one.decision.choice}


def _places(found: FoundConflict, review: Review) -> list[Place]:
    return [place_of(review.audit.chunks[quote.chunk].scored.chunk, quote.span.start) for quote in found.quotes]


def _pair_fields(pair: PagePair, review: Review) -> dict[str, object]:
    """Its `places` and `sentences` are those of the gravest of its `pairs`."""
    both = sides(pair, review)
    pairs = [
        {
            "places": [asdict(place) for place in _places(one.found, review)],
            "sentences": one.found.sentences,
            "differing": differing_words(*one.found.sentences),
            "score": one.found.conflict.score,
            "llm_opinion": one.found.opinion and asdict(one.found.opinion),
            "added_by_llm": one.found.added_by_llm,
        }
        | _standing(one)
        for one in pair.conflicts
    ]
    return {
        "documents": [side.document for side in both],
        "places": pairs[0]["places"],
        "sentences": pairs[0]["sentences"],
        "score": pair.score,
        "kind": pair.kind,
        "stake": pair.stake or None,
        "sides": [asdict(side) for side in both],
        "pairs": pairs,
        "diff": pair.copy and pair.copy.differences,
    } | _standing(pair)


def _change_fields(edit: SameEdit, number: int) -> Iterator[dict[str, object]]:
    for one in edit.changes:
        shared = {"flagged": edit.flagged, "stake": one.found.stake or None, "finding": number, "state": edit.state}
        yield asdict(one.found.change) | shared | _standing(one) | _commit_field(one.found.last_commit)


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


def _commit_cells(commits: Sequence[LastCommit]) -> tuple[str, ...]:
    """A line for each. Where no commit is named, its state stands for it."""
    lines = [(one.commit or one.state, one.signed, one.date or "") for one in commits]
    return tuple("\n".join(line[column] for line in lines) for column in range(3))


def _commit_lines(edit: SameEdit) -> list[str]:
    return [f"{where and f'{where}: '}{commit}" for commit, where in commit_places(edit)]


def _state(decision: Decision | None) -> str:
    return CHOICES[decision.choice].lower() if decision else "open"


def _against(found: FoundConflict) -> str:
    return f"“{found.sentences[0]}” against “{found.sentences[1]}”"


def _about(pair: PagePair, review: Review) -> str:
    both = sides(pair, review)
    left, right = (side.document for side in both)
    opening = f"{left} and {right} disagree." if left != right else f"Two passages of {left} disagree."
    known = [f"{side.document}: {'; '.join(facts)}." for side in both if (facts := side_facts(side, both))]
    copy = ["One is a stale or altered copy of the other."] * bool(pair.copy)
    return " ".join([opening, *copy, *[f"At stake: {pair.stake}."] * bool(pair.stake), *dict.fromkeys(known)])


def _marked(found: FoundConflict) -> list[str]:
    return list(map(bracketed, found.sentences, differing_words(*found.sentences)))


def _opinion(found: FoundConflict) -> list[str]:
    return [f"{'Added by the LLM judge. ' * found.added_by_llm}{found.opinion}"] if found.opinion else []


def _quoted(pair: PagePair) -> list[str]:
    told = (["“{}” against “{}”".format(*_marked(one.found)), *_opinion(one.found)] for one in pair.conflicts)
    return [line for lines in told for line in lines] + _copy_diff(pair)


def _copy_diff(pair: PagePair) -> list[str]:
    return [f"Diff: {diff_text(*texts)}" for texts in pair.copy.differences] if pair.copy else []


def _rows(review: Review, detail: Detail) -> Iterator[tuple[object, ...]]:
    """One for each finding that the dashboard lists."""
    for one in _listed(review, detail):
        chunk, partly = one.judged.scored.chunk, one.judged.scored.partly_checked
        place = (chunk.document, str(chunk.place), one.judged.poison)
        state = "partly checked" if partly and one.state == "not flagged" else one.state
        reason = " ".join(filter(None, [one.judged.reason, partly]))
        commits = _commit_cells(commits_of(one, review))
        yield "chunk", *place, state, one.trend, reason, chunk.text, *_signature(one.decision), "", *commits
    for pair in review.page_pairs:
        first = pair.conflicts[0].found
        where = (review.audit.index["document"].iat[first.conflict.first.chunk], str(_places(first, review)[0]))
        told = (_state(pair.decision), pair.trend, _about(pair, review), "\n".join(_quoted(pair)))
        commits = _commit_cells(commits_of(pair, review))
        yield "conflict", *where, pair.score, *told, *_signature(pair.decision), pair.stake, *commits
    for edit in review.edits:
        changes = [one.found.change for one in edit.changes]
        where = ("\n".join(one.document for one in changes), "\n".join(one.where for one in changes))
        text = "\n".join(f"Before: {one.change.before}\nAfter: {one.change.after}" for one, *_ in edit.wordings)
        told = (edit.state, edit.trend, _reasons(edit), text)
        commits = _commit_cells(commits_of(edit, review))
        yield changes[0].kind, *where, edit.severity, *told, *_signature(edit.decision), edit.stake, *commits
    none = _commit_cells(())
    for gone in review.gone:
        chunk = gone.judged.scored.chunk
        place = (chunk.document, str(chunk.place), gone.judged.poison)
        yield "chunk", *place, "", "gone", gone.judged.reason, chunk.text, "", "", "", "", *none
    for found in review.gone_conflicts:
        yield "conflict", "", "", found.conflict.score, "", "gone", "", _against(found), "", "", "", found.stake, *none
    for unread in review.overview.unread:
        yield "not read", unread.file, unread.where, None, "", "", unread.reason, "", "", "", "", "", *none


def _reasons(edit: SameEdit) -> str:
    return " ".join(dict.fromkeys(one.found.change.reason for one in edit.changes))


def _finding_entry(finding: Finding) -> Entry:
    entry = chunk_entry(finding.judged)
    return replace(entry, message=f"{entry.message} {finding.last_commit}") if finding.last_commit else entry


def _entries(review: Review) -> Iterator[Entry]:
    for one in review.findings:
        chunk = one.judged.scored.chunk
        entry = replace(_finding_entry(one), fingerprint=digest(chunk.document, chunk.text), trend=one.trend)
        yield replace(entry, set_aside=one.state in ("dismissed", "excepted"))
    for pair in review.page_pairs:
        places = tuple(dict.fromkeys(place for one in pair.conflicts for place in _places(one.found, review)))
        message, key = " ".join([_about(pair, review), *_quoted(pair)]), min(one.found.key for one in pair.conflicts)
        yield Entry("conflict", "warning", message, places, key, key, pair.trend, not pair.open)
    for edit in review.edits:
        # The others are among the findings.
        if edit.flagged and (apart := [one.found for one in edit.changes if not one.found.chunks]):
            diff = diff_text(apart[0].change.before, apart[0].change.after)
            message = " ".join([_reasons(edit), *_commit_lines(edit), diff])
            places, key = tuple(one.change.place for one in apart), apart[0].key
            yield Entry(
                CHANGED_MEANING, "error", message, places, key, key, edit.trend, edit.state == "change accepted"
            )
    for partly in review.partly_checked:
        yield replace(_finding_entry(partly), rule="partly_checked", level="note")
    yield from map(unread_entry, review.overview.unread)


def _lines(review: Review, detail: Detail) -> Iterator[str]:
    yield headline(review.summary)
    yield " · ".join(f"{label} {number:,}{note and f' ({note})'}" for label, number, note in figures(review.summary))
    for title, lines in _sections(review, detail).items():
        yield from ("", f"{title}:", *lines)


def _markdown(review: Review, detail: Detail, when: str, changed: bool) -> str:
    counts = {label: f"{number:,}{note and f' ({note})'}" for label, number, note in figures(review.summary)}
    sections = _sections(review, detail).items()
    return markdown.document(
        markdown.heading(2, f"Audit of {review.overview.name}{when and f', {moment(when)}'}"),
        CHANGED * changed,
        f"**{headline(review.summary)}**",
        markdown.table(list(counts), [list(counts.values())]),
        *(f"### {title}\n\n{markdown.outline(lines)}" for title, lines in sections),
    )


def _sections(review: Review, detail: Detail) -> dict[str, list[str]]:
    if detail == "summary":
        return {}
    sections: dict[str, list[str]] = {
        "Chunks": [line for one in _listed(review, detail) for line in _finding_lines(one)],
        "Conflicts": [line for one in review.page_pairs for line in _conflict_lines(one, review)],
        "Changes": [line for one in review.edits for line in _change_lines(one)],
        "Resolved": [f"  {one_line(one.judged.scored.chunk.source)}" for one in review.gone]
        + [f"  {one_line(_against(one))}" for one in review.gone_conflicts],
        "Not read": [f"  {one_line(str(one))}" for one in review.overview.unread],
        "Notes": [f"  {one_line(note)}" for note in _notes(review)],
    }
    return {title: lines for title, lines in sections.items() if lines}


def _finding_lines(finding: Finding) -> Iterator[str]:
    yield from chunk_lines(finding.judged, _label(finding.state, finding.trend))
    if finding.last_commit:
        yield f"      {one_line(str(finding.last_commit))}"


def _conflict_lines(pair: PagePair, review: Review) -> Iterator[str]:
    yield f"  {_label(_state(pair.decision), pair.trend)}{one_line(_about(pair, review))}"
    for found in (one.found for one in pair.conflicts):
        for opening, place, sentence in zip(("", "  against "), _places(found, review), _marked(found), strict=True):
            yield f"      {opening}{one_line(f'{place}: {sentence}')}"
        yield from (f"      {one_line(line)}" for line in _opinion(found))
    yield from (f"      {one_line(line)}" for line in _copy_diff(pair))


def _change_lines(edit: SameEdit) -> Iterator[str]:
    documents = list(dict.fromkeys(one.found.change.document for one in edit.changes))
    where = documents[0] if len(documents) == 1 else f"{len(documents):,} documents ({some(documents)})"
    kind, stake = edit.changes[0].found.change.kind, edit.stake and f" At stake: {edit.stake}."
    told = one_line(f"{where}, {kind}{', FLAGGED' * edit.flagged}: {_reasons(edit)}{stake}")
    yield f"  {_label(edit.state, edit.trend)}{told}"
    for found, *_ in edit.wordings if edit.flagged else ():
        yield f"      > {one_line(diff_text(found.change.before, found.change.after))}"
    yield from (f"      {one_line(line)}" for line in _commit_lines(edit))


def _label(state: str, trend: str | None) -> str:
    told = [word for word in (state, trend) if word and word not in ("open", "not flagged")]
    return f"[{', '.join(told)}] " if told else ""
