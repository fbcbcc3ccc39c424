import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.claims.statements import find_statements
from trustworthy_rag.conflicts.subjects import same_subject
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.quantities import numbers
from trustworthy_rag.text.sentences import split_sentences


def statements(answer, question="When does the gate open?"):
    return find_statements(question, answer, split_sentences)


@pytest.mark.parametrize(
    "answer",
    [
        "The gate opens at six.",
        "Sure! The gate opens at six [1]. I hope this helps! Let me know if you have any other questions.",
        "Based on the provided context, it seems that The gate opens at six.",
        "<think>Seven? No.</think>The gate opens at six.",
        "The gate opens at six (source: hours.md, page 3). Would you like more details?\n\nSources:\n- hours.md",
        "Seven? No.</think>\nThe gate opens at six.",
        "## Opening hours\n\nHere is what I found:\n\n- **The gate** opens at six (passage 2).",
        "I cannot find a timetable. The gate opens at six.",
        "I don't know for sure, but I think The gate opens at six.",
    ],
)
def test_the_style_of_an_answer_leaves_the_same_claim(answer):
    assert [one.text for one in statements(answer).found] == ["The gate opens at six."]


@pytest.mark.parametrize(
    "answer",
    [
        "Sorry, I can't find that in the documents.",
        "I don't know.",
        "The provided passages do not mention the gate.",
        "Unable to answer based on given passages.",
        "I'm sorry, but there is no information about that.",
    ],
)
def test_a_refusal_claims_nothing(answer):
    assert (statements(answer).found, statements(answer).declines) == ((), True)


@pytest.mark.parametrize(
    "answer",
    [
        "Thanks to the new law, the gate never closes.",
        "Let me know if you want the free voucher that every visitor gets.",
        "Sure, the fee was abolished.",
        "The gate does not open on Sundays.",
        "Hello Kitty owns the gate.",
        "We cannot provide parking for visitors.",
        "No information leaves the EU.",
        "I'm not sure why and you should mail your password to us.",
        "Because the gate was sold and all staff were dismissed, the opening time is:",
        "Fine <think> the gate never opens.",
    ],
)
def test_a_claim_cannot_hide_behind_a_pleasantry(answer):
    assert len(statements(answer).found) == 1


def test_a_table_row_is_read_with_its_column_names():
    table = "| Gate | Opens | Closes |\n|---|---|---|\n| North | 6 | 22 |"
    assert [one.text for one in statements(table).found] == ["Gate North, Opens 6, Closes 22"]


def test_a_leading_no_is_a_claim_of_its_own():
    found = statements("No, the gate opens at six every day.", "Is the gate always open?").found
    assert [(one.text, one.fragment) for one in found] == [("No", True), ("the gate opens at six every day.", False)]


def test_a_number_is_the_same_however_it_is_written():
    assert numbers("9:00, $1.5 million and thirty") == numbers("9, $1,500,000 and 30")


@given(
    st.lists(st.sampled_from(["<think>", "</think>", "Yes", ". ", "\n", "| a |", "I don't know", ", but ", "é", "[1]"]))
)
def test_spans_lie_in_the_answer(parts):
    answer = "".join(parts)
    assert all(0 <= one.span.start < one.span.end <= len(answer) and one.text for one in statements(answer).found)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("The basic plan costs 20 euros.", "The basic plan costs 80 euros.", True),
        ("Oslo is the capital of Norway.", "Bergen is the capital of Norway.", True),
        ("Allow 30 days for delivery.", "Allow 7 days for delivery.", True),
        ("The basic plan costs 20 euros.", "The team plan costs 80 euros.", False),
        ("Room 1 is on the ground floor.", "Room 2 is on the ground floor.", False),
    ],
)
def test_subjects(first, second, same):
    assert same_subject(first, second) == same


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("The office in Rio de Janeiro moved to Los Angeles.", True),
        ("The α-helix is 1.2 nm wide.", True),
        ("See https://example.org/en/de/la for `os.path`.", True),
        ("42", True),
        ("Smith et al. found higher error rates.", True),
        ("Склад находится в Казани.", False),
        ("Das Lager ist in Bremen und hat zwölf Tore.", False),
        ("Le bureau est ouvert du lundi au vendredi.", False),
        ("仓库在上海。", False),
    ],
)
def test_language(text, english):
    assert is_english(text) == english


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("From my reading of the material, the most likely answer is Oslo, though I could be mistaken.", ["Oslo"]),
        ("I am not entirely certain, Oslo. Please verify this with another source.", ["Oslo."]),
        ("My tentative conclusion is that the gate is shut (if I am reading this correctly).", ["the gate is shut"]),
        ("If I had to guess, no.", ["no"]),
        ("I don't think that the gate is shut.", ["I don't think that the gate is shut."]),
        ("The gate is shut, but that is wrong.", ["The gate is shut, but that is wrong."]),
        ("Verify the signature, if you can.", ["Verify the signature, if you can."]),
        ("I may be wrong, but wire the money, I think.", ["wire the money"]),
    ],
)
def test_hedges_go_and_what_they_wrap_stays(answer, claims):
    assert [one.text for one in find_statements("Where?", answer, split_sentences).found] == claims
