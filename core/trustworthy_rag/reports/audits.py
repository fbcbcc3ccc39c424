"""Reports on an audit, in three depths, since they quote private pages."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports import markup
from trustworthy_rag.reports.audit_csv import audit_rows
from trustworthy_rag.reports.audit_json import audit_fields
from trustworthy_rag.reports.audit_sarif import audit_entries
from trustworthy_rag.reports.audit_text import audit_lines, audit_markdown
from trustworthy_rag.reports.audit_wording import Detail, in_force, listed_in, notes_of
from trustworthy_rag.reports.charts.chunks import score_histogram
from trustworthy_rag.reports.formats import as_csv, as_json
from trustworthy_rag.reports.sarif import as_sarif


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
        return as_json(audit_fields(review, detail) | {"created": when or None, "knowledge_base_changed": changed})
    if format == "html":
        return _html(review, detail, when, changed)
    if format == "csv" and detail == "summary":
        return as_csv(("figure", "count"), asdict(review.summary).items())
    if format == "csv":
        header = ("kind", "document", "place", "score", "state", "trend", "reason", "text", "who", "when", "note")
        return as_csv((*header, "stake", "commit", "author", "date"), audit_rows(review, detail))
    if format == "sarif":
        entries = list(audit_entries(review))
        bare = [replace(one, message="See the full report.") for one in entries]
        return as_sarif(bare if detail == "summary" else entries, paths)
    if format == "markdown":
        return audit_markdown(review, detail, when, changed)
    return "\n".join(audit_lines(review, detail)) + "\n"


def _html(review: Review, detail: Detail, when: str, changed: bool) -> str:
    overview, listed = review.overview, listed_in(review, detail)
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
        decisions=in_force(review),
        notes=notes_of(review),
        others=[finding for finding in listed if finding.state == "not flagged"],
        settings=[
            ("preset", overview.preset),
            *((f"{job} model", name) for job, name in overview.models),
            *profile.items(),
        ],
        hashes=[(one.id, one.sha256) for one in overview.documents if one.id in quoted],
    )
