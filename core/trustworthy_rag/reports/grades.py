"""How a file of questions was graded, and what got worse."""

from collections import Counter
from collections.abc import Iterator, Sequence

from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count, moment
from trustworthy_rag.verdict.grades import Grade, Outcome
from trustworthy_rag.verdict.result import Result

Grades = Sequence[Grade | None]  # one for each result, or empty if no question is graded

GRADE_COLUMNS = ("grade", "grade_before", "worse", "expected")
_OUTCOMES: dict[Outcome, str] = {
    "right": "right",
    "wrong": "wrong but trusted",
    "untrusted": "not trusted",
    "unanswered": "not answered",
    "unscored": "not checked",
}


def grade_fields(grade: Grade | None) -> dict[str, object]:
    values = (
        (grade.outcome, grade.before and grade.before.outcome, grade.worse, grade.expected) if grade else [None] * 4
    )
    return dict(zip(GRADE_COLUMNS, values, strict=True))


def grade_row(grade: Grade | None) -> list[object]:
    return list((grade_fields(grade) | {"expected": grade and (" | ".join(grade.expected) or "[]")}).values())


def headline(grades: Grades) -> str:
    graded = [one for one in grades if one]
    numbers = Counter(one.outcome for one in graded)
    others = "".join(
        f", {numbers[name]:,} {words}" for name, words in _OUTCOMES.items() if name != "right" and numbers[name]
    )
    told = [f"Of {count(len(graded), 'graded question')}: {numbers['right']:,} right{others}."]
    if times := [one.before.when for one in graded if one.before]:
        worse, better = sum(one.worse for one in graded), sum(one.better for one in graded)
        told.append(f"Since the last run, on {moment(max(times))}: {worse:,} worse, {better:,} better.")
        told += [f"Graded for the first time: {len(graded) - len(times):,}."] * (len(graded) > len(times))
    else:
        told.append("There is no earlier run to compare with.")
    return " ".join(told + [f"Not graded, for want of a phrase: {len(grades) - len(graded):,}."] * (None in grades))


def failures(results: Sequence[Result], grades: Grades) -> dict[str, list[tuple[str, ...]]]:
    """Under each title, a row for each question: its id, itself, its grade, what was expected, and the answer."""
    failed = [(result, one) for result, one in zip(results, grades, strict=False) if one and one.outcome != "right"]
    listed = {
        title: [_row(result, one) for result, one in failed if one.worse == worse]
        for title, worse in (("Worse than in the last run", True), ("Not right", False))
    }
    return {title: rows for title, rows in listed.items() if rows}


def fault(grade: Grade) -> str:
    return f"It is {_course(grade)}. Expected: {_expected(grade)}."


def grade_lines(results: Sequence[Result], grades: Grades) -> Iterator[str]:
    for title, rows in failures(results, grades).items():
        yield f"{title}:"
        for id, question, course, expected, answer in rows:
            yield "  " + one_line(f"[{id}] {question} It is {course}.")
            yield from ("      " + one_line(line) for line in (f"Expected: {expected}", f"Answer: {answer}"))


def _row(result: Result, grade: Grade) -> tuple[str, ...]:
    return result.evidence.id, result.evidence.question, _course(grade), _expected(grade), result.answer or "none"


def _course(grade: Grade) -> str:
    was = (
        f", and was {_OUTCOMES[grade.before.outcome]}" if grade.before and grade.before.outcome != grade.outcome else ""
    )
    return _OUTCOMES[grade.outcome] + was


def _expected(grade: Grade) -> str:
    return " or ".join(f"“{phrase}”" for phrase in grade.expected) or "no answer"
