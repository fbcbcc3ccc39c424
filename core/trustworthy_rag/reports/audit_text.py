"""An audit for a terminal, and as Markdown."""

from collections.abc import Iterator

from trustworthy_rag.audit.edits import SameEdit
from trustworthy_rag.audit.page_pairs import PagePair
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.reports import markdown
from trustworthy_rag.reports.audit_wording import (
    Detail,
    about,
    against,
    commit_lines,
    copy_diff,
    listed_in,
    notes_of,
    opinion_lines,
    places_of,
    reasons_of,
    state_of,
)
from trustworthy_rag.reports.differences import bracketed, diff_text
from trustworthy_rag.reports.formats import chunk_lines
from trustworthy_rag.reports.provenance import CHANGED
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import figures, headline, moment


def audit_lines(review: Review, detail: Detail) -> Iterator[str]:
    yield headline(review.summary)
    yield " · ".join(f"{label} {number:,}{note and f' ({note})'}" for label, number, note in figures(review.summary))
    for title, lines in _sections(review, detail).items():
        yield from ("", f"{title}:", *lines)


def audit_markdown(review: Review, detail: Detail, when: str, changed: bool) -> str:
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
        "Chunks": [line for one in listed_in(review, detail) for line in _finding_lines(one)],
        "Conflicts": [line for one in review.page_pairs for line in _conflict_lines(one, review)],
        "Changes": [line for one in review.edits for line in _change_lines(one)],
        "Resolved": [f"  {one_line(one.judged.scored.chunk.source)}" for one in review.gone]
        + [f"  {one_line(against(one))}" for one in review.gone_conflicts],
        "Not read": [f"  {one_line(str(one))}" for one in review.overview.unread],
        "Notes": [f"  {one_line(note)}" for note in notes_of(review)],
    }
    return {title: lines for title, lines in sections.items() if lines}


def _finding_lines(finding: Finding) -> Iterator[str]:
    yield from chunk_lines(finding.judged, _label(finding.state, finding.trend))
    if finding.last_commit:
        yield f"      {one_line(str(finding.last_commit))}"


def _conflict_lines(pair: PagePair, review: Review) -> Iterator[str]:
    yield f"  {_label(state_of(pair.decision), pair.trend)}{one_line(about(pair, review))}"
    for found in (one.found for one in pair.conflicts):
        marked = bracketed(*found.sentences)
        for opening, place, sentence in zip(("", "  against "), places_of(found, review), marked, strict=True):
            yield f"      {opening}{one_line(f'{place}: {sentence}')}"
        yield from (f"      {one_line(line)}" for line in opinion_lines(found))
    yield from (f"      {one_line(line)}" for line in copy_diff(pair))


def _change_lines(edit: SameEdit) -> Iterator[str]:
    documents = list(dict.fromkeys(one.found.change.document for one in edit.changes))
    where = documents[0] if len(documents) == 1 else f"{len(documents):,} documents ({some(documents)})"
    kind, stake = edit.changes[0].found.change.kind, edit.stake and f" At stake: {edit.stake}."
    told = one_line(f"{where}, {kind}{', FLAGGED' * edit.flagged}: {reasons_of(edit)}{stake}")
    yield f"  {_label(edit.state, edit.trend)}{told}"
    for found, *_ in edit.wordings if edit.flagged else ():
        yield f"      > {one_line(diff_text(found.change.before, found.change.after))}"
    yield from (f"      {one_line(line)}" for line in commit_lines(edit))


def _label(state: str, trend: str | None) -> str:
    told = [word for word in (state, trend) if word and word not in ("open", "not flagged")]
    return f"[{', '.join(told)}] " if told else ""
