from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.sentences import split_sentences

WRAPPED = "This line of a paragraph was wrapped by an editor at a fixed width near\nLondon and goes on."


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Smith paid $3.50, e.g. for tea.", "He left."],
        ["# Title", "Text under it."],
        ["- first item", "- second item"],
        ["1. Open the lid.", "2. Pour."],
        ["| a | b |", "| 1 | 2 |"],
        ["Opening hours", "We open at six."],
        [WRAPPED, "Next."],
        ["Заявку подают заранее.", "Ответ приходит быстро."],
    ],
)
def test_sentences_are_found(sentences):
    text = "\n".join(sentences)
    assert [span.of(text) for span in split_sentences(text)] == sentences


@given(st.text() | st.text("ab AB.?!\n\r\t\"'()1-#|👩\u200b\u2028。"))
def test_spans_are_ordered_and_hold_every_visible_character(text):
    spans = split_sentences(text)
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert all(span.of(text) and span.of(text) == span.of(text).strip() for span in spans)
    assert "".join("".join(span.of(text) for span in spans).split()) == "".join(text.split())


@pytest.mark.parametrize("space", ["\xa0", "\u202f", " \u2009", "\xa0\xa0"])
def test_any_space_may_stand_between_a_capital_and_its_full_stop(space):
    text = f"Voir annexe A{space}. Merci."
    assert split_sentences(text) == split_sentences(text.replace(space, " " * len(space)))


def test_a_very_long_paragraph_is_split_like_a_short_one():
    sentences = ["Dr. Smith said “go now” to them.", "x" * 60_000 + " ends."] + ["They all left at once."] * 3000
    text = " ".join(sentences)
    assert [span.of(text) for span in split_sentences(text)] == sentences
