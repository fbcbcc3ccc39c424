import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.quantities import numbers, quantities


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


@pytest.mark.parametrize(("one", "other"), [("3 hrs", "three hours"), ("5 MB", "5 megabytes"), ("2km", "2 kilometres")])
def test_a_unit_is_the_same_however_it_is_written(one, other):
    assert quantities(one) == quantities(other) != set()


def test_units_of_one_kind_are_told_from_those_of_another():
    days, weeks, miles = (next(iter(quantities(f"5 {unit}"))) for unit in ("days", "weeks", "miles"))
    assert days != weeks
    assert days[2] == weeks[2] != miles[2]


def test_ordinary_words_are_no_units():
    assert quantities("The 3rd of 5 people left at 9 pm, with 2 in a car, in the 1990s.") == set()


@given(st.text())
def test_any_text_can_be_read(text):
    assert all(isinstance(value, float) for value, _, _ in quantities(f"5 {text}"))
