"""Conflicts in plain text."""

import pytest

from trustworthy_rag.reports.differences import bracketed


def test_a_few_differing_words_are_in_brackets():
    assert bracketed("The toll is 4 euros.", "The toll is 9 euros.") == [
        "The toll is [4] euros.",
        "The toll is [9] euros.",
    ]


@pytest.mark.parametrize(
    "pair",
    [
        ["Ask [the desk](https://desk.example) first.", "Ask the porter first."],
        ["You work 8 hours every day, for all 10 days per period.", "We work 9 hours each day, on 8 days in a period."],
    ],
)
def test_brackets_never_mix_with_a_link_or_chop_a_sentence_up(pair):
    assert bracketed(*pair) == pair
