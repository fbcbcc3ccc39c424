import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.retrieval.bm25 import WordIndex
from trustworthy_rag.retrieval.question import in_context, parts_of

INDEX = WordIndex(["Send form SF-182 to apply.", "Send form SF-50 when you leave.", "The PIV card opens the doors."])


@pytest.mark.parametrize(
    ("question", "row"), [("what is sf182", 0), ("SF 50?", 1), ("piv", 2), ("Who is leaving?", 1), ('"door" OR (', 2)]
)
def test_identifiers_are_found_however_they_are_spelled(question, row):
    assert INDEX.search(question, 1) == [row]


@given(st.text() | st.lists(st.sampled_from(['"', "*", "NOT", "NEAR(", "text:", "^", "_", "-", "form"])).map(" ".join))
def test_no_question_acts_as_query_syntax(question):
    assert set(INDEX.search(question, 5)) <= {0, 1, 2}


@pytest.mark.parametrize(
    "parts",
    [
        ("How long is probation", ", and ", "who ends it?"),
        ("I start in May. When am I paid", " and ", "can I get an advance?"),
        ("Is there a gym", "? ", "What does it cost?"),
        ("who signs the form", " and ", "when is it due"),
    ],
)
def test_two_questions_are_parted(parts):
    assert parts_of("".join(parts)) == [f"{parts[0]}?", parts[2]]


@pytest.mark.parametrize(
    "question",
    [
        "Are shorts and trainers allowed?",
        "I joined in May and am I insured?",
        "What if I am ill and can't travel?",
        "When and where is the party?",
        "Can I choose when and how I work?",
        "Is there a gym? Thanks.",
    ],
)
def test_one_question_stays_whole(question):
    assert parts_of(question) == [question]


def test_a_later_part_is_read_after_the_earlier_one():
    assert in_context(["Is there a gym?", "is it free?"]) == ["Is there a gym?", "Is there a gym? Is it free?"]
