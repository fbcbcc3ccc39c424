"""A file of questions with expected phrases, as a regression test of a knowledge base."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from support.made_up import claim, evidence, scored
from trustworthy_rag import Profile
from trustworthy_rag.ingest.logs.reader import LogEntry, read_questions
from trustworthy_rag.services import grading
from trustworthy_rag.verdict.result import judge
from trustworthy_rag.workspace.workspace import Workspace

QUESTIONS = """id,question,expected
toll,How much is the bridge toll for a car?,4 euros | four euros
gate,When does the north gate open?,six
moon,Who first walked on the moon?,[]
free,How much is the bridge toll?,
"""


def graded(answer, *expected, verdict="trusted", kb="wiki", keep=False):
    result = replace(judge(evidence([scored()], [claim((0, 1, 0))], answer=answer), Profile()), verdict=verdict)
    entries = [LogEntry("1", "When?", expected=expected)]
    grades = grading.grade(entries, [result], kb, Workspace())
    if keep:
        grading.remember(entries, grades, kb, Workspace())
    return grades[0]


@pytest.mark.parametrize(
    ("answer", "phrase", "right"),
    [
        ("You get **20\nDays** off.", "20 days", True),
        ("See the [Benefits\xa0Summary](http://example.com).", "benefits summary", True),
        ("It doesn’t re‑enrol you.", "doesn't re-enrol", True),
        ("It costs $150.", "$150", True),
        ("休暇は20日です。", "20日", True),
        ("Use C++ (or 3+3).", "C++", True),
        ("It costs $1500.", "$150", False),
        ("It costs $150,000.", "$150", False),
        ("You get 15 days, or 2.5 days a month.", "5 days", False),
        ("It is not normal.", "no", False),
        ("See [this](http://example.com/six).", "six", False),
        ("<think>It could be six.</think>At ten.", "six", False),
        ("At ten.", "**", False),
    ],
)
def test_a_phrase_matches_as_whole_words_however_it_is_typed(answer, phrase, right):
    assert graded(answer, "another", phrase).outcome == ("right" if right else "wrong")


def test_only_a_trusted_answer_or_an_expected_refusal_is_right():
    verdicts = ("trusted", "untrusted", "abstained", "unscored")
    assert [graded("At six.", "six", verdict=one).outcome for one in verdicts] == [
        *("right", "untrusted", "unanswered", "unscored")
    ]
    assert [graded("At six.", verdict=one).outcome for one in verdicts] == ["wrong", "untrusted", "right", "unscored"]


def test_a_grade_is_compared_with_the_last_one_that_was_scored_on_that_knowledge_base():
    base = Workspace().bases.open("wiki").id
    course = [("six", "trusted"), ("six", "unscored"), ("", "abstained"), ("ten", "trusted"), ("ten", "trusted")]
    assert [graded(answer, "six", verdict=verdict, keep=True).worse for answer, verdict in course] == [
        *(False, True, True, True, False)
    ]
    assert (graded("six", "six").better, graded("six", "six", kb="other").before) == (True, None)
    assert graded("six", "ＳＩＸ\xa0").before.outcome == "wrong"
    assert Workspace().runs.all() == []
    Workspace().bases.delete(base)
    assert Workspace().database.rows("SELECT * FROM runs") == []


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "Question;Expected phrases\nWhen?;six | 6 am|\nWho?;[]\nWhy?;\n", [("six", "6 am"), (), None]),
        ("a.csv", 'question,expected\nWhen?,"[""a|b"", ""c""]"\nWho?,"[\'d\']"\n', [("a|b", "c"), ("d",)]),
        ("a.csv", "question,expected 1,expected 2\nWhen?,six,ten\nWho?,,094\n", [("six", "ten"), ("094",)]),
        ("a.jsonl", '{"question": "When?", "answer_has": [6.0, "six"]}\n{"question": "Who?"}', [("6", "six"), None]),
        ("a.json", '[{"question": "When?", "expected": 0}, {"question": "Who?", "expected": [" "]}]', [("0",), None]),
    ],
)
def test_expected_phrases_are_read_as_people_write_them(name, content, expected):
    Path(name).write_text(content)
    log = read_questions(Path(name))
    assert ([one.expected for one in log.entries], log.notes) == (expected, ())


def test_phrases_that_cannot_be_used_are_named():
    Path("a.jsonl").write_text('{"question": "A?", "expected": "[\\"six"}\n{"question": "B?", "expected": true}')
    broken, untyped = (one.fault for one in read_questions(Path("a.jsonl")).entries)
    assert ("Row 1" in broken, "a broken list" in broken, "not text" in untyped) == (True, True, True)
    Path("a.csv").write_text("question,expected_output\nWhen?,It opens at six.\n")
    assert "“expected_output” is not used" in read_questions(Path("a.csv")).notes[0]


@pytest.mark.slow
def test_an_edit_that_changes_an_answer_shows_as_worse_in_every_format(cli, models):
    Path("wiki").mkdir()
    Path("wiki/toll.md").write_text("The bridge toll for a car is 4 euros.")
    Path("wiki/gate.md").write_text("The north gate opens at six.")
    Path("questions.csv").write_text(QUESTIONS)
    first = cli("ask", "--kb", "wiki", "--questions", "questions.csv")
    assert (first.status, first.out.splitlines()[-1]) == (
        0,
        "Of 3 graded questions: 3 right. There is no earlier run to compare with. Not graded, for want of a phrase: 1.",
    )
    Path("wiki/toll.md").write_text("The bridge toll for a car is 14 euros.")
    outputs = [flag for end in ("json", "csv", "txt", "md", "html", "sarif") for flag in ("--output", f"a.{end}")]
    second = cli("ask", "--kb", "./wiki/", "--questions", "questions.csv", *outputs)
    assert (second.status, "1 worse, 0 better" in second.err) == (1, True)
    results = json.loads(Path("a.json").read_text("utf-8"))["results"]
    assert [(one["grade"], one["grade_before"], one["worse"]) for one in results] == [
        ("wrong", "right", True),
        ("right", "right", False),
        ("right", "right", False),
        (None, None, None),
    ]
    rows = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["grade"], row["expected"]) for row in rows][::2] == [
        ("wrong", "4 euros | four euros"),
        ("right", "[]"),
    ]
    for end in ("txt", "md", "html", "sarif"):
        assert "wrong but trusted, and was right" in Path(f"a.{end}").read_text("utf-8")
