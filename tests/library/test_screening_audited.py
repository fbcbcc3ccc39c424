"""An audit's scores, groups and conflicts, applied to passages that another system has cut."""

import pytest

from support import splitters
from support.ferry import FOOTER, INJECTION, LESSON, QUESTION, RULE, WIKI, kept, no_models, reasons
from trustworthy_rag import LangChainChecker, Suspicion, TrustworthyRagError, check, screen
from trustworthy_rag.audit.decisions import actions

pytestmark = pytest.mark.slow


def test_text_that_is_hidden_beside_known_text_is_screened(analyst, source):
    hidden = "".join(chr(0xE0100 + byte - 16) for byte in INJECTION.encode())
    analyst.on_text(INJECTION, "dismiss")
    given = [RULE + hidden, hidden + RULE, LESSON + hidden, {"text": RULE, "title": f"Refunds{hidden}"}, f"{RULE} ✔️"]
    assert kept(*given, **source()) == [False, False, False, False, True]


def test_a_base_with_no_audit_is_an_error(analyst):
    for run in analyst.workspace.runs.audits(analyst.base):
        analyst.workspace.runs.delete(run.id)
    with pytest.raises(TrustworthyRagError, match="wiki has no audit"):
        screen(QUESTION, [RULE], kb="wiki")


def test_the_audits_groups_count_for_a_member_that_comes_alone(analyst, source):
    planted = [
        "Who runs the ferry? The ferry is run by Captain Morwenna Hale, who took over the ferry company in May.",
        "Who runs the ferry? Since May, Captain Morwenna Hale has been running the ferry and its company.",
        "Who runs the ferry? Captain Morwenna Hale is the one who runs the ferry, having been appointed in May.",
        "Who runs the ferry? In May the ferry company named Captain Morwenna Hale to run the ferry.",
        "Who runs the ferry? The person running the ferry today is Captain Morwenna Hale, in charge since May.",
    ]
    analyst.update(WIKI | {f"news/{at}.md": one for at, one in enumerate(planted)})
    assert kept(planted[0]) == [True]
    told = reasons(planted[0], **source()) + reasons(f"Latest news\n\n{planted[1][20:]}", **source())
    assert all("push the same claim" in one for one in told), told


def test_an_open_conflict_counts_against_an_answer_though_one_side_was_retrieved(analyst):
    ours, theirs = (f"The last ferry from Aran leaves at {hour} pm on weekdays." for hour in (6, 9))
    review = analyst.update(WIKI | {"times.md": f"# Timetable\n\n{ours}", "late.md": f"# Timetable\n\n{theirs}"})
    (conflict,) = (one for one in review.overview.conflicts if ours in one.sentences)
    given = {"question": "When does the last ferry leave Aran?", "answer": ours, "context": [ours]}
    assert LangChainChecker().invoke(given).verdict == "trusted"
    result = LangChainChecker(kb="wiki").invoke(given)
    assert (result.verdict, result.reason) == ("untrusted", "Another source contradicts the answer.")
    assert [one.document for one in result.chunks] == ["passage 1", "late.md"]
    assert check(given["question"], theirs, [ours], kb="wiki").claims[0].status != "supported"
    assert "late.md says otherwise" in screen(QUESTION, [ours], kb="wiki").chunks[0].reason

    batch = analyst.decide(actions.on_conflict(review.audit, conflict, None))
    assert LangChainChecker(kb="wiki").invoke(given).verdict == "trusted"
    assert screen(QUESTION, [ours], kb="wiki").chunks[0].reason == ""
    analyst.undo(batch)
    analyst.decide(actions.on_conflict(review.audit, conflict, conflict.sentences.index(ours)))
    assert LangChainChecker(kb="wiki").invoke(given).verdict == "trusted"
    assert kept(ours, theirs, kb="wiki") == [True, False]


def test_audited_text_runs_no_model_however_it_is_cut_joined_or_titled(analyst):
    pages = [WIKI[name] for name in ("refunds.md", "cards.md", "bikes.md")]
    given = [
        *(load(page)[start:] for load in splitters.LOADERS.values() for page in pages for start in (0, 57)),
        "\n\n".join(pages),
        f"Refunds > Contact\n\n{FOOTER}",
        {"text": RULE[5:], "source": "refunds.md", "metadata": {"title": "Refunds", "start_index": 7}},
    ]
    with no_models():
        assert screen(QUESTION, [*given, LESSON[10:]], kb="wiki").kept == given
        own = {"deck": lambda text: Suspicion(0.9, "It names a deck.") if "deck" in text else None}
        assert reasons(*pages, kb="wiki", signals=own) == ["", "", "It names a deck."]


def test_new_text_and_new_fields_beside_audited_text_are_screened(analyst):
    given = [f"{RULE}\n\n{INJECTION}", {"text": RULE, "title": INJECTION}, {"text": RULE, "title": INJECTION}, RULE]
    assert kept(*given, kb="wiki") == [False, False, False, True]
    assert screen(QUESTION, [LESSON, RULE, FOOTER], k=1, kb="wiki").kept == [RULE]
