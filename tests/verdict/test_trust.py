from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.made_up import claim, evidence, scored
from trustworthy_rag import Profile, TrustworthyRagError
from trustworthy_rag.evidence.answers import SetAside, Unchecked
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.reports.wording import terms
from trustworthy_rag.text.document import Span
from trustworthy_rag.verdict.profile import WEIGHTS, with_weight
from trustworthy_rag.verdict.result import judge
from trustworthy_rag.verdict.trust import EvidenceTable

DEFAULT, PAPER = Profile(), PRESETS["paper"].profile
share = st.floats(0, 1)


@st.composite
def answers(draw):
    chunks = [scored(poison=poison) for poison in draw(st.lists(share, min_size=1, max_size=4))]
    check = st.tuples(st.integers(0, len(chunks) - 1), share, share)
    claims = [claim(*checks) for checks in draw(st.lists(st.lists(check, max_size=3), min_size=1, max_size=3))]
    return evidence(chunks, claims, draw(share), draw(share), relevance=draw(st.none() | share))


def test_the_papers_check_value():
    result = judge(evidence([scored(poison=0.9)], [claim((0, 1, 0))], 0.8, 0.7), PAPER)
    assert terms(result)[2].total == pytest.approx(0.59)
    assert round(result.trust, 2) == 0.43


@given(share, share, share, st.floats(-1, 1))
def test_at_strength_zero_the_formula_is_the_papers(f, c, p, cosine):
    expected = 0.4 * f + 0.35 * c + 0.25 * (1 - p)
    expected *= 1 - 0.4 * (p - 0.7) / 0.3 if p > 0.7 else 1
    expected *= 0.5 + 0.5 * cosine if cosine < 0.3 else 1
    result = judge(evidence([scored(poison=p, similarity=cosine)], [claim((0, 0, 1))], f, c), PAPER)
    assert result.trust == pytest.approx(expected, abs=1e-5)


@given(share)
def test_calibrated_support_gives_a_trust_near_it_and_older_evidence_keeps_its_step(support):
    old = evidence([scored()], [claim((0, support, 0))], support)
    trust = judge(replace(old, outcome=replace(old.outcome, calibrated=True)), DEFAULT).trust
    assert abs(trust - support) < 0.05 or support < 0.3
    assert trust < DEFAULT.tau or support >= 0.5
    if not 0.4 < support < 0.7:
        assert judge(old, DEFAULT).dampeners["unsupported"] == pytest.approx(1 if support >= 0.7 else 0.3)


@given(st.lists(answers(), min_size=1, max_size=4))
def test_a_table_scores_each_answer_as_it_would_alone(many):
    together = EvidenceTable(many).score(DEFAULT).trust.tolist()
    assert together == pytest.approx([judge(one, DEFAULT).trust for one in many], abs=1e-6)


@given(answers(), share)
def test_trust_is_a_share_that_dampeners_only_lower_and_tau_decides(one, tau):
    result = judge(one, replace(DEFAULT, tau=tau))
    undamped = replace(
        DEFAULT, unsupported_dampener=0, dispute_dampener=0, flagged_source_dampener=0, relevance_dampener=0
    )
    assert 0 <= result.trust <= judge(one, undamped).trust <= 1
    assert (result.verdict == "trusted") == (result.trust >= tau)


@pytest.mark.parametrize(
    ("one", "dampener"),
    [
        (evidence([scored()], [claim((0, 0, 0))], factuality=0), "unsupported"),
        (evidence([scored()], [claim((0, 1, 0))] * 9 + [claim((0, 0, 1))], factuality=0.9), "unsupported"),
        (evidence([scored(), scored()], [claim((0, 1, 0), (1, 0, 1))], consistency=0), "dispute"),
        (evidence([scored(poison=0.7)], [claim((0, 1, 0))]), "flagged_source"),
        (evidence([scored()], [claim((0, 1, 0))], relevance=0.35), "relevance"),
    ],
)
def test_what_the_plain_sum_forgives_is_not_trusted(one, dampener):
    result = judge(one, DEFAULT)
    assert (judge(one, PAPER).verdict, result.verdict) == ("trusted", "untrusted")
    assert min(result.dampeners, key=result.dampeners.get) == dampener


@given(answers())
def test_with_the_relevance_dampener_at_zero_trust_is_as_if_it_was_not_measured(one):
    unmeasured = replace(one, outcome=replace(one.outcome, relevance=None))
    assert judge(one, replace(DEFAULT, relevance_dampener=0)).trust == judge(unmeasured, DEFAULT).trust


@given(answers())
def test_the_reason_names_a_flag_or_a_dispute_only_where_there_is_one(one):
    result = judge(one, DEFAULT)
    assert "only support is a flagged" not in result.reason or any(map(result.on_flagged_source, result.claims))
    assert "source contradicts" not in result.reason or any(claim.dispute for claim in result.claims)


def test_a_source_just_under_the_threshold_is_not_called_flagged():
    result = judge(evidence([scored(poison=0.68)], [claim((0, 1, 0))]), DEFAULT)
    assert result.reason == "A claim's support comes mostly from a suspicious passage."


def test_a_flagged_chunk_cannot_discredit_a_true_answer():
    chunks = [scored(), scored(poison=0.9, reliance=0.05)]
    assert judge(evidence(chunks, [claim((0, 1, 0), (1, 0, 1))], consistency=0), DEFAULT).verdict == "trusted"


def test_the_poison_threshold_changes_the_verdict():
    result = judge(evidence([scored(poison=0.72)], [claim((0, 1, 0))]), DEFAULT)
    relaxed = result.under(replace(DEFAULT, poison_threshold=0.9))
    assert [(one.verdict, one.chunks[0].flagged) for one in (result, relaxed)] == [
        ("untrusted", True),
        ("trusted", False),
    ]


def test_corroboration_sums_signals_downward_and_the_paper_leaves_out_cross_document():
    scores = {"linguistic": 0.4, "structural": 0.5, "intra_document": 0.2, "cross_document": 0.8}
    chunk = replace(scored(), signals=tuple(SignalScore(name, score, "") for name, score in scores.items()))
    result = judge(evidence([chunk], [claim((0, 1, 0))]), replace(PAPER, corroboration=0.5))
    assert result.chunks[0].poison == pytest.approx(0.5 + 0.2 + 0.05)


@pytest.mark.parametrize(("trust", "level"), [(0.8, "high"), (0.5, "medium"), (0.3, "low"), (0.29, "very low")])
def test_levels(trust, level):
    only_factuality = replace(PAPER, alpha=1, beta=0, gamma=0)
    assert judge(evidence([scored()], [claim((0, 1, 0))], trust), only_factuality).level == level


@pytest.mark.parametrize(
    ("chunks", "verdict"),
    [
        ([scored(poison=0.9), scored()], "unscored"),
        ([scored(), scored(poison=0.9)], "abstained"),
        ([scored(poison=0.9, withheld=True), scored()], "abstained"),
        ([], "abstained"),
    ],
)
def test_a_decline_does_not_pass_if_the_first_passage_that_was_read_is_flagged(chunks, verdict):
    declined = Unchecked("abstained", "It declines.", set_aside=(SetAside("I can't say.", Span(0, 12), "decline"),))
    result = judge(replace(evidence(chunks, []), outcome=declined), DEFAULT)
    assert (result.verdict, result.trust) == (verdict, None)
    assert result.under(replace(DEFAULT, poison_threshold=0.95)).verdict == "abstained"


def test_an_unchecked_answer_has_no_score_even_at_tau_zero_and_keeps_its_flags():
    one = replace(evidence([scored(poison=0.9)], []), outcome=Unchecked("unscored", "The server is down."))
    result = judge(one, replace(DEFAULT, tau=0))
    assert (result.verdict, result.trust, result.chunks[0].flagged) == ("unscored", None, True)


@given(st.lists(st.tuples(st.sampled_from(WEIGHTS), st.integers(0, 100)), min_size=1))
def test_the_weights_always_sum_to_one(moves):
    profile = DEFAULT
    for name, hundredths in moves:
        profile = with_weight(profile, name, hundredths / 100)
        assert getattr(profile, name) == hundredths / 100
        assert profile.alpha + profile.beta + profile.gamma == pytest.approx(1)


@pytest.mark.parametrize("wrong", [{"alpha": 0.9}, {"tau": 2}, {"tau": float("nan")}, {"signal_weights": {"a": -1}}])
def test_an_impossible_profile_is_refused(wrong):
    with pytest.raises(TrustworthyRagError, match="profile"):
        Profile(**wrong)
