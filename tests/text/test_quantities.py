import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.quantities import numbers


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("two hundred", {200}),
        ("Three thousand four hundred and twelve", {3412}),
        ("two million, or 1.5 million", {2e6, 1.5e6}),
        ("-5, −6, -$7 and minus eight", {-5, -6, -7, -8}),
        ("5-7 days under CWE-79", {5, 7, 79}),
        ("- 5 apples", {5}),
        ("a three-day course on the twenty-first", {3, 21}),
        ("a dozen, or two dozen", {12, 24}),
    ],
)
def test_numbers(text, values):
    assert numbers(text) == values


@given(st.integers(-(10**12), 10**12))
def test_separators_change_no_value(value):
    assert numbers(f"It is {value:,}.") == numbers(f"It is {value}.") == {value}
