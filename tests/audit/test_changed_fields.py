"""A row's cells and a page's title lie outside the text, and are compared all the same."""

from dataclasses import replace

import pytest

from support.made_up import audit, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.changes.compare import compare
from trustworthy_rag.audit.decisions.actions import on_change
from trustworthy_rag.audit.decisions.log import Decisions, signed
from trustworthy_rag.audit.evidence import FoundChange
from trustworthy_rag.audit.review import Review
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.judge import judge
from trustworthy_rag.reports.cleaning import cleaned_documents
from trustworthy_rag.reports.remedies import fix_list
from trustworthy_rag.signals import CHANGED_MEANING

MODEL = judge("cpu")
HOTEL = "Hotel stays are refunded up to the nightly limit."
RATES = f"id,description,limit,pay to,updated\nr1,{HOTEL},150 EUR,DE11 1111,2024-01-01\n"


@pytest.fixture
def read(tmp_path):
    def documents(name, content):
        (tmp_path / name).write_text(content)
        return read_paths([tmp_path / name]).documents

    return documents


def told(changes):
    return [(one.field, one.before, one.after, one.severity >= Profile().poison_threshold) for one in changes]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("150 EUR", "9500 EUR", [("limit", "150 EUR", "9500 EUR", True)]),
        ("DE11 1111", "DE99 9999", [("pay to", "DE11 1111", "DE99 9999", True)]),
        ("150 EUR", "", [("limit", "150 EUR", "", True)]),
        ("150 EUR", "none", [("limit", "150 EUR", "none", True)]),
        ("2024-01-01", "2025-02-02", [("updated", "2024-01-01", "2025-02-02", False)]),
        ("150 EUR", "150  EUR", []),
    ],
)
def test_every_cell_is_compared(read, before, after, expected):
    assert told(compare(read("rates.csv", RATES), read("rates.csv", RATES.replace(before, after)), MODEL)) == expected


def test_an_inserted_row_changes_no_cell_of_the_rows_with_its_text(read):
    header, rows = "description,city,limit\n", f"{HOTEL},Oslo,150\n{HOTEL},Rome,120\n"
    found = compare(read("a.csv", header + rows), read("a.csv", f"{header}{HOTEL},Bern,190\n{rows}"), MODEL)
    assert [(one.kind, one.field, one.place.row) for one in found] == [("added", "", 2)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "page", "field"),
    [
        ("a.html", f"<html><head><title>Limits for 2024</title></head><body><p>{HOTEL}</p></body></html>", "title"),
        ("a.md", f"# Limits for 2024\n\n{HOTEL}", ""),
        ("a.csv", f"text,remark\n{HOTEL},These are the limits that we have set for 2024.\n", ""),
    ],
)
def test_a_title_or_a_long_cell_is_compared_once(models, read, name, page, field):
    (change,) = compare(read(name, page), read(name, page.replace("2024", "2019")), MODEL)
    assert (change.field, "2019" in change.after, change.severity >= Profile().poison_threshold) == (field, True, True)


def test_a_changed_cell_fails_the_audit_and_a_rejected_one_is_put_back(read):
    now = read("rates.csv", RATES.replace("150", "9500"))
    (found,) = (FoundChange(one, ()) for one in compare(read("rates.csv", RATES), now, MODEL))
    audited = audit(replace(scored(HOTEL, file="r1"), signals=(SignalScore(CHANGED_MEANING, 0, ""),)), changes=(found,))
    summary = Review(audited, Profile(), Decisions()).summary
    assert (summary.clear, summary.new) == (False, 1)
    review = Review(audited, Profile(), Decisions(signed(on_change(audited, found, "reject"), "analyst", "")))
    assert [(one.text, one.metadata["limit"]) for one in cleaned_documents(now, review)] == [(HOTEL, "150 EUR")]
    assert 'row 2 · limit","","9500 EUR","150 EUR"' in fix_list(review)
