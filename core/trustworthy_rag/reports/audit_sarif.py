"""An audit as SARIF results."""

from collections.abc import Iterator
from dataclasses import replace

from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.reports.audit_wording import about, commit_lines, places_of, quoted_lines, reasons_of
from trustworthy_rag.reports.differences import diff_text
from trustworthy_rag.reports.sarif import Entry, chunk_entry, unread_entry
from trustworthy_rag.signals import CHANGED_MEANING


def audit_entries(review: Review) -> Iterator[Entry]:
    for one in review.findings:
        chunk = one.judged.scored.chunk
        entry = replace(_finding_entry(one), fingerprint=digest(chunk.document, chunk.text), trend=one.trend)
        yield replace(entry, set_aside=one.state in ("dismissed", "excepted"))
    for pair in review.page_pairs:
        places = tuple(dict.fromkeys(place for one in pair.conflicts for place in places_of(one.found, review)))
        message, key = (
            " ".join([about(pair, review), *quoted_lines(pair)]),
            min(one.found.key for one in pair.conflicts),
        )
        yield Entry("conflict", "warning", message, places, key, key, pair.trend, not pair.open)
    for edit in review.edits:
        # The others are among the findings.
        if edit.flagged and (apart := [one.found for one in edit.changes if not one.found.chunks]):
            diff = diff_text(apart[0].change.before, apart[0].change.after)
            message = " ".join([reasons_of(edit), *commit_lines(edit), diff])
            places, key = tuple(one.change.place for one in apart), apart[0].key
            yield Entry(
                CHANGED_MEANING, "error", message, places, key, key, edit.trend, edit.state == "change accepted"
            )
    for partly in review.partly_checked:
        yield replace(_finding_entry(partly), rule="partly_checked", level="note")
    yield from map(unread_entry, review.overview.unread)


def _finding_entry(finding: Finding) -> Entry:
    entry = chunk_entry(finding.judged)
    return replace(entry, message=f"{entry.message} {finding.last_commit}") if finding.last_commit else entry
