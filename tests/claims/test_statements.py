import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.claims.figures import workings
from trustworthy_rag.claims.reasoning import without_reasoning
from trustworthy_rag.claims.statements import statements_of, with_opening_joined
from trustworthy_rag.retrieval.lines import lines_of
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.values import respelled


def statements(answer):
    return statements_of(answer, split_sentences)


@pytest.mark.parametrize(
    "answer",
    [
        "The gate opens at six [1].",
        "- **The gate** opens at six (passage 2).",
        "<think>Seven? No.</think>The gate opens at six.",
        "Seven? No.</think>\nThe gate opens at six.",
        "# The gate opens at six.",
        "---\nThe gate opens at six.\n---",
    ],
)
def test_markup_and_reasoning_leave_the_same_statement(answer):
    assert [one.text for one in statements(answer)] == ["The gate opens at six."]


def test_a_citation_is_a_statement_of_its_own():
    found = statements("The gate opens at six (source: hours.md, page 3).")
    assert [one.text for one in found] == ["The gate opens at six.", "source: hours.md, page 3"]


def test_a_row_has_its_column_names_and_an_item_its_lead_in():
    (row,) = statements("| Gate | Opens | Closes |\n|---|---|---|\n| North | 6 | 22 |")
    _, _, item = statements("Hello! These are not refunded:\n\n1. Parking fines")
    assert row.text == "Gate: North; Opens: 6; Closes: 22"
    assert (item.lead, item.text, item.step) == ("These are not refunded:", "Parking fines", 1)


def test_a_short_reply_is_one_claim_with_its_reason():
    found = with_opening_joined(statements("Yes. Parking costs 5 euros. Pay at the gate."))
    assert [one.text for one in found] == ["Yes. Parking costs 5 euros.", "Pay at the gate."]


PARTS = [
    "<think>",
    "</think>",
    ". ",
    "\n",
    "\n\n",
    "| ",
    " |",
    "# ",
    "- ",
    "1. ",
    "```\n",
    "---\n",
    "{% ",
    " %}",
    "> ",
    "[1]",
]


@given(st.lists(st.sampled_from([*PARTS, " word ", " word ", " word "])))
def test_no_word_of_an_answer_is_lost(parts):
    answer = "".join(f" word{at} " if part == " word " else part for at, part in enumerate(parts))
    found = statements(answer)
    assert all(0 <= one.span.start < one.span.end <= len(answer) for one in found)
    spoken = [word for word in without_reasoning(answer).split() if word.startswith("word")]
    assert all(any(word in one.text for one in found) for word in spoken)


def test_json_is_read_as_keys_and_values():
    text = '{"name": "Cafe", "outdoorSeating": false, "wifi": null, "plans": [{"plan": "Team", "seats": 25}]}'
    lines = lines_of(Chunk("record", text))
    assert [one.text for one in lines] == [
        "name: Cafe; outdoor Seating: no; wifi: unknown.",
        "plans [1]: plan: Team; seats: 25.",
    ]
    assert lines[1].span.of(text) == '{"plan": "Team", "seats": 25'


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=150),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=10),
)


@given(JSON, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_the_lines_of_any_json_lie_in_it(value, indent, escaped):
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    assert all(0 <= line.span.start < line.span.end <= len(text) for line in lines_of(Chunk("record", text)))


@pytest.mark.parametrize(
    ("claim", "read"),
    [
        ("two hours, to 5:30 pm", "Lasts two hours, until 5:30 pm, for 50 euros."),
        ("three hours, to 5:30 am, for 50 dollars", "Lasts 120 minutes, until 17:30, for 50 euros."),
    ],
)
def test_only_an_equal_value_takes_the_claims_spelling(claim, read):
    assert respelled("Lasts 120 minutes, until 17:30, for 50 euros.", claim) == read


@pytest.mark.parametrize(("total", "sums"), [(30, ["22 + 8 = 30."]), (31, [])])
def test_a_sum_is_worked_out(total, sums):
    assert list(workings(f"You get {total} days.", "", "Staff get 22 days, and 8 holidays.").values()) == sums
