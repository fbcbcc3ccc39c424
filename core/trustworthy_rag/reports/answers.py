"""Reports on answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import zip_longest

from trustworthy_rag.evidence.answers import Check, Claim
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.reports import markdown, markup
from trustworthy_rag.reports.formats import as_csv, as_json, chunk_fields, chunk_lines
from trustworthy_rag.reports.grades import (
    GRADE_COLUMNS,
    Grades,
    failures,
    fault,
    grade_fields,
    grade_lines,
    grade_row,
    headline,
)
from trustworthy_rag.reports.provenance import provenance_fields, provenance_line
from trustworthy_rag.reports.sarif import Entry, as_sarif, chunk_entry, unread_entry
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import VERDICTS, count, relevance, remarks, terms
from trustworthy_rag.text.document import Place
from trustworthy_rag.verdict.grades import Grade
from trustworthy_rag.verdict.result import JudgedChunk, Result

_SCORES = ("trust", "factuality", "consistency", "poison")
ROW_COLUMNS = ("id", "question", "answer", "verdict", "reason", *_SCORES, "flagged_chunks")


def answers_report(
    format: str,
    results: Sequence[Result],
    unread: Sequence[Unread] = (),
    rows: Sequence[Place] = (),
    paths: Mapping[str, str] | None = None,
    grades: Grades = (),
) -> str:
    """For SARIF, `rows` says where each answer or its question was read, and `paths` where each file lies."""
    if format == "json":
        listed = [answer_fields(one) | (grade_fields(grades[at]) if grades else {}) for at, one in enumerate(results)]
        return as_json({"results": listed, "not_read": [*map(asdict, unread)]})
    if format == "html":
        graded, failed = headline(grades) if grades else "", failures(results, grades)
        return markup.page(
            "answers.html", results=results, unread=unread, tally=_tally(results), graded=graded, failed=failed
        )
    if format == "csv" and grades:
        table = [[*answer_row(result), *grade_row(grade)] for result, grade in zip(results, grades, strict=True)]
        return as_csv(
            (*ROW_COLUMNS, *GRADE_COLUMNS), [*table, *([*row, *grade_row(None)] for row in unread_rows(unread))]
        )
    if format == "csv":
        return as_csv(ROW_COLUMNS, [*map(answer_row, results), *unread_rows(unread)])
    if format == "sarif":
        found = (entry for its in zip_longest(results, rows, grades) for entry in _entries(*its))
        return as_sarif([*dict.fromkeys(found), *map(unread_entry, unread)], paths)
    answers = [list(_lines(result, numbered=len(results) > 1)) for result in results]
    closing = [*(f"Not read: {one_line(str(one))}" for one in unread), *[_tally(results)] * (len(results) > 1)]
    grading = [*grade_lines(results, grades), headline(grades)] if grades else []
    if format == "markdown":
        told = (f"{markdown.heading(3, question)}\n\n{markdown.outline(rest)}" for question, *rest in answers)
        return markdown.document(markdown.outline([*grading[-1:], *grading[:-1], *closing]), *told)
    return "\n\n".join([*map("\n".join, answers), *closing, *["\n".join(grading)] * bool(grades)]) + "\n"


def _tally(results: Sequence[Result]) -> str:
    verdicts = Counter(result.verdict for result in results)
    return (
        f"{count(len(results), 'answer')}: {', '.join(f'{number} {name}' for name, number in verdicts.most_common())}."
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def answer_fields(result: Result) -> dict[str, object]:
    evidence = result.evidence
    return {
        "id": evidence.id,
        "question": evidence.question,
        "answer": evidence.answer,
        "verdict": result.verdict,
        "reason": result.reason,
        "level": result.level,
        "remarks": remarks(result),
        "guarded": evidence.guarded,
        "single_source": result.single_source,
        **{name: _rounded(getattr(result, name)) for name in _SCORES},
        "relevance": _rounded(result.relevance),
        "sources": [_cited(one, result) for one in result.sources],
        "leads": [_cited(one, result) for one in result.leads],
        "unanswered": evidence.unanswered,
        "dampeners": {name: _rounded(factor) for name, factor in result.dampeners.items()},
        "claims": [_claim_fields(claim, result) for claim in result.claims],
        "set_aside": [*map(asdict, result.set_aside)],
        "chunks": [
            chunk_fields(chunk) | {"similarity": chunk.scored.similarity, "withheld": chunk.scored.withheld}
            for chunk in result.chunks
        ],
        "preset": evidence.preset,
        "models": dict(evidence.models),
        "profile": asdict(result.profile),
        "notices": result.notices,
        **provenance_fields(evidence.provenance),
    }


def _cited(chunk: JudgedChunk, result: Result) -> dict[str, object]:
    return {"chunk": result.chunks.index(chunk), "document": chunk.document, "path": chunk.scored.path}


def _claim_fields(claim: Claim, result: Result) -> dict[str, object]:
    return {
        "text": claim.text,
        "span": claim.span,
        "status": claim.status,
        "support": claim.support,
        "contradiction": claim.contradiction,
        "note": claim.note,
        "unsupported_words": [{"text": span.of(claim.text), "span": span} for span in claim.unsupported],
        "evidence": _quotes(claim.evidence, result),
        "disputed_by": _quotes(claim.dispute, result),
        "llm_opinion": claim.opinion and asdict(claim.opinion),
    }


def _quotes(check: Check | None, result: Result) -> list[dict[str, object]]:
    chunks = [chunk.scored.chunk for chunk in result.chunks]
    return [
        {"chunk": quote.chunk, "document": chunks[quote.chunk].document, "span": quote.span, "text": quote.of(chunks)}
        for quote in (check.quotes if check else ())
    ]


def answer_row(result: Result) -> list[object]:
    said = [result.evidence.id, result.evidence.question, result.answer, result.verdict, result.reason]
    return [*said, *(_rounded(getattr(result, name)) for name in _SCORES), sum(one.flagged for one in result.chunks)]


def unread_rows(unread: Sequence[Unread]) -> list[list[object]]:
    return [[one.where or one.file, "", "", "not read", str(one), *[None] * (len(_SCORES) + 1)] for one in unread]


def _entries(result: Result, row: Place | None, grade: Grade | None) -> Iterator[Entry]:
    """An answer with no row stands at the passage that it came from, and a passage with no file at the row."""
    evidence, passages = result.evidence, [one.scored.chunk.place for one in (*result.sources, *result.chunks)]
    here = tuple(one for one in (row, *passages) if one and one.file)[:1]
    if result.verdict in ("untrusted", "unscored"):
        level = "error" if result.verdict == "untrusted" else "warning"
        message = f"Answer {evidence.id}, to “{evidence.question}”: {result.reason}"
        yield Entry(result.verdict, level, message, here, f"{evidence.question} {evidence.answer}")
    if grade and grade.outcome != "right":
        message = f"Answer {evidence.id}, to “{evidence.question}”: {fault(grade)}"
        yield Entry("not_as_expected", "error", message, here, evidence.question)
    for claim in result.objections:
        message = f"Answer {evidence.id} claims “{claim.text}” {claim.opinion}"
        yield Entry("llm_judge", "warning", message, here, f"{evidence.question} {claim.text}")
    for entry in (chunk_entry(chunk) for chunk in result.chunks if chunk.flagged):
        yield entry if entry.places[0].file else replace(entry, places=here)


def _lines(result: Result, numbered: bool) -> Iterator[str]:
    evidence = result.evidence
    yield f"{f'[{one_line(evidence.id)}] ' if numbered else ''}Question: {one_line(evidence.question)}"
    yield f"Answer: {one_line(evidence.answer)}"
    yield from (f"From: {one_line(one.citation)}" for one in result.sources)
    yield from (f"Nearest page: {one_line(one.citation)}" for one in result.leads)
    yield from (f"Generator: {one_line(model)}" for job, model in evidence.models if job == "generator")
    score = "" if result.trust is None else f" (trust {result.trust:.2f}, {result.level}; τ {result.profile.tau:.2f})"
    yield f"{VERDICTS[result.verdict].upper()}{score}. {one_line(result.reason)}"
    yield from remarks(result)
    yield from (f"  {term.title:<30}{term.working:>20} = {term.total:.2f}" for term in terms(result))
    if result.trust is not None:
        yield f"  {relevance(result)}"
    for claim in result.claims:
        yield f"Claim, {claim.status}: {one_line(claim.text)}" + (f" {claim.note}" if claim.note else "")
        if claim.unsupported:
            yield "  unsupported words: " + ", ".join(f"“{one_line(one.of(claim.text))}”" for one in claim.unsupported)
        for label, check in (
            ("closest" if claim.status == "unsupported" else "by", claim.evidence),
            ("disputed by", claim.dispute),
        ):
            for quote in _quotes(check, result):
                yield "  " + one_line(f"{label} {quote['document']}: {quote['text']}")
        if claim.opinion:
            yield f"  {one_line(str(claim.opinion))}"
    yield from (f"Set aside, as a {one.role}: {one_line(one.text)}" for one in result.set_aside)
    if result.chunks:
        yield "Passages:"
    for number, chunk in enumerate(result.chunks, 1):
        yield from chunk_lines(chunk, f"{number}. {'[withheld] ' * chunk.scored.withheld}")
    if evidence.provenance:
        yield one_line(provenance_line(evidence.provenance))
    yield from (f"Note: {one_line(notice)}" for notice in result.notices)
