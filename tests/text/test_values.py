import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.text.values import values


def same(ours, theirs):
    (one,), (other,) = values(ours), values(theirs)
    return one.equals(other)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("3 hrs", "three hours"),
        ("5 MB", "5 megabytes"),
        ("2km", "2,000 metres"),
        ("two hours", "120 minutes"),
        ("an hour and a half", "90 minutes"),
        ("half an hour", "30 minutes"),
        ("a quarter of a million dollars", "$250,000"),
        ("a month", "30 days"),
        ("1 TB", "1024 GB"),
        ("20 celsius", "68 fahrenheit"),
        ("$1,200.00", "1200 dollars"),
        ("5k", "five thousand"),
        ("1.5 million", "1,500,000"),
        ("5:30 pm", "17:30"),
        ("5:30", "17:30"),
        ("noon", "12:00"),
        ("9 a.m.", "09:00"),
        ("1 March 2027", "2027-03-01"),
        ("March 1st", "2027-03-01"),
        ("Sept 3, 2027", "03.09.2027"),
    ],
)
def test_a_value_is_the_same_however_it_is_written(ours, theirs):
    assert same(ours, theirs)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("5 days", "5 weeks"),
        ("5 days", "5 miles"),
        ("100 days", "101 days"),
        ("50 euros", "50 dollars"),
        ("5:30 am", "17:30"),
        ("05:30", "17:30"),
        ("3 January 2027", "2027-03-01"),
        ("1 March 2027", "March 2027"),
        ("-5", "5"),
    ],
)
def test_other_values_differ(ours, theirs):
    assert not same(ours, theirs)


def test_ordinary_words_are_no_units():
    assert {one.unit for one in values("The 3rd of 5 people left at 9 pm, with 2 in a car, in the 1990s.")} == {""}


PIECES = [
    "5",
    "31",
    "0",
    ":",
    "-",
    "/",
    ".",
    " ",
    "pm",
    "May",
    "February",
    "a",
    "hour",
    "dB",
    "half",
    "k",
    "9" * 40,
    "²",
]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_values_in_order_that_lie_in_it(text):
    borders = [border for one in values(text) for border in one.span]
    assert borders == sorted(borders)
    assert all(0 <= border <= len(text) for border in borders)
