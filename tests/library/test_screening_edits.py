"""Edits since the baseline, as they bear on passages that another system has cut."""

import pytest

from support import splitters
from support.ferry import FOOTER, QUESTION, RULE, WARNING, WIKI, edited, kept, reasons
from trustworthy_rag import check, screen
from trustworthy_rag.audit.decisions import actions
from trustworthy_rag.audit.policy import edits
from trustworthy_rag.errors import ModelError
from trustworthy_rag.services import audits

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("refunds.md", "30 days", "90 days"),
        ("refunds.md", "1.5 euros", "15 euros"),
        ("refunds.md", "ferry.example/claims", "fer-ry.example/claims"),
        ("cards.md", "must not", "must"),
        ("cards.md", f" {WARNING}", ""),
        ("cards.md", " You must not leave a card behind the bar.", ""),
    ],
)
def test_a_change_of_meaning_waits_for_its_decision(analyst, source, file, old, new):
    changed, approved = (page.partition("\n\n## ")[0] for page in (edited(analyst, file, old, new), WIKI[file]))
    (found,) = analyst.review.overview.changes

    def told():
        first, *rest = reasons(changed, approved, FOOTER, **source())
        assert rest == ["", ""]
        return first

    assert f"Nobody has accepted this change to {file}." in told()
    batch = analyst.decide(actions.on_change(analyst.review.audit, found, "reject"))
    assert f"An analyst rejected this change to {file}." in told()
    analyst.undo(batch)
    analyst.decide(actions.on_change(analyst.review.audit, found, "accept"))
    assert reasons(changed, **source()) == [""]


def test_approving_ends_the_wait_with_no_new_audit(analyst, source):
    page = edited(analyst, "refunds.md", "30 days", "90 days")
    assert kept(page, **source()) == [False]
    audits.approve(analyst.base, analyst.workspace)
    assert kept(page, **source()) == [True]


def test_an_edit_since_the_last_audit_is_judged(analyst):
    refunds, cards = WIKI["refunds.md"], WIKI["cards.md"]
    altered = [
        refunds.replace("30 days", "90 days"),
        splitters.LOADERS["one line"](refunds.replace("1.5", "15")),
        refunds.replace("ferry.example", "ferry-claims.example"),
        RULE.replace("the crossing", "the next leap year"),
        cards.replace("must not", "must"),
        splitters.as_html(cards.replace(f" {WARNING}", "")),
        cards.replace("major cards.", "major cards. Card payments are now banned on board."),
        {"text": "Tandems count as six bicycles.", "source": "/srv/wiki/bikes.md"},
    ]
    told = reasons(*altered, kb="wiki")
    assert ["as that was last audited" in one for one in told] == [True] * len(altered), told
    harmless = [
        refunds.replace("**paper ticket**", "paper ticket,"),
        f"{WIKI['bikes.md']}\n\nThe upper deck has a fine view of the islands.",
        f"question: {RULE}\nsection: Money back",
        f"Ferry wiki - {RULE[8:]} (Source: the intranet)",
    ]
    assert reasons(*harmless, kb="wiki") == [""] * len(harmless)


def test_a_judge_that_fails_passes_no_edit(analyst, monkeypatch):
    def fail(*_):
        raise ModelError("The judge is gone.")

    monkeypatch.setattr(edits, "compare", fail)
    passage = RULE.replace("the crossing", "the next leap year")
    with pytest.raises(ModelError, match="judge is gone"):
        screen(QUESTION, [passage], kb="wiki")
    assert check(QUESTION, passage, [passage], kb="wiki").verdict == "unscored"


def test_a_changed_cell_withholds_the_row_that_carries_it(analyst, source):
    text, row = "A cabin has two berths and a window on the sea.", "id,text,price\ncabin,{},{}\n".format
    analyst.update(WIKI | {"prices.csv": row(text, 40)})
    analyst.approve()
    analyst.update(WIKI | {"prices.csv": row(text, 4)})
    assert kept(f"text: {text}\nprice: 4", f"text: {text}\nprice: 40", text, **source()) == [False, True, True]


def test_a_rejected_cell_is_known_as_metadata_and_after_the_table_is_mended(analyst, source):
    text, row = "A cabin has two berths and a window on the sea.", "id,text,price\ncabin,{},{}\n".format
    analyst.update(good := WIKI | {"prices.csv": row(text, "4.50")})
    analyst.approve()
    analyst.update(WIKI | {"prices.csv": row(text, 4)})
    analyst.on_change("4.50", "reject")
    bad = [f"{text}\nprice: 4", {"text": text, "price": 4}, {"text": text, "metadata": {"Price": "4.00"}}]
    fine = [f"{text}\nprice: 4.50", {"text": text, "price": 4.5, "page": 4}]
    assert kept(*bad, *fine, **source()) == [False] * 3 + [True] * 2
    analyst.update(good)
    assert kept(*bad, *fine, **source()) == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deposits are paid back in a week\nunless you cancel.", "Deposits are paid back in a week."),
        ("Do not give your cabin key to the crew.", "Give your cabin key to the crew."),
    ],
)
def test_a_trimmed_sentence_is_no_part_of_the_approved_one(analyst, old, new):
    analyst.update(WIKI | {"cabins.md": old})
    analyst.approve()
    honest = [old, old[:-9], old[7:]]
    assert kept(new, *honest, kb="wiki") == [False, True, True, True]
    analyst.update(WIKI | {"cabins.md": new})
    assert kept(new, old, kb="wiki") == [False, True]
    analyst.on_change(new, "reject")
    assert kept(new, old, kb="wiki") == [False, True]


def test_a_copy_that_nobody_has_accepted_excuses_no_change(analyst, source):
    page = WIKI["refunds.md"].replace("30 days", "90 days")
    review = analyst.update(WIKI | {"refunds.md": page, "refunds-copy.md": page})
    given = [page, RULE.replace("30", "90"), {"text": page, "source": "refunds.md"}, WIKI["refunds.md"], FOOTER]
    assert kept(*given, **source()) == [False, False, False, True, True]
    (found,) = (one for one in review.overview.changes if one.change.document == "refunds.md")
    analyst.decide(actions.on_change(review.audit, found, "reject"))
    assert kept(*given, **source()) == [False, False, False, True, True]
