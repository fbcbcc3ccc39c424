import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.document import Span
from trustworthy_rag.text.letters import exact, letters_of, views_of
from trustworthy_rag.text.shared_runs import Run, RunIndex

FEW_LETTERS = st.text("ab", max_size=30)


@given(st.lists(FEW_LETTERS, max_size=4), FEW_LETTERS)
def test_every_long_run_and_every_place_is_found(texts, text):
    index, expected = RunIndex(texts, 2), set()
    for number, other in enumerate(texts):
        for here, there in ((a, b) for a in range(len(text)) for b in range(len(other))):
            size = next(n for n in range(31) if not text[here + n :] or text[here + n] != other[there + n :][:1])
            if size >= 5 and not (here and there and text[here - 1] == other[there - 1]):
                expected.add(Run(number, Span(there, there + size), Span(here, here + size)))
    assert sorted(index.runs(text)) == sorted(expected)
    places = [(n, at) for n, one in enumerate(texts) for at in range(len(one)) if text and one.startswith(text, at)]
    assert [(run.text, run.there.start) for run in index.places(text)] == places[:100]


@given(st.lists(st.sampled_from([*"aZ9 \n.*[]()<>&;ﬁß日\u200b\0", "<b>", "&amp;", "&#xfb01;", "](x)", "<!--", "-->"])))
def test_each_letter_is_traced_to_its_character(parts):
    for view in views_of(text := "".join(parts)):
        assert len(view.text) == len(text)
        for at, letter in enumerate(view.letters):
            assert letter in letters_of(view.span(Span(at, at + 1)).of(view.text))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("- **Fees** are `low`:\n> see “Fees”", 'Fees are low: see "Fees"', True),
        ("| a | 5 |\n|---|---|", "a 5", True),
        ("1.5 euros", "15 euros", False),
        ("at -5 degrees", "at 5 degrees", False),
        ("under < 5", "under > 5", False),
        ("$5", "€5", False),
        ("a-b.com", "ab.com", False),
        ("open", "op\u200ben", False),
        ("not ~~free~~", "not free", False),
    ],
)
def test_only_marks_that_can_alter_meaning_are_exact(one, other, same):
    assert (letters_of(one) == letters_of(other), exact(one) == exact(other)) == (True, same)
