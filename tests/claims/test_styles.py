"""One answer in several styles gets one verdict. The answers are model-written."""

import pytest

from trustworthy_rag import check

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("models")]

QUESTION = "How long is the notice period for tenants?"
SOURCES = ["Tenants must give 60 days of notice before they move out. The deposit is returned within two weeks."]
STYLES = {
    "terse": "{}",
    "plain": "Tenants must give {} of notice.",
    "hedged": "I could be wrong, but from what I can tell it is probably {}. You may want to double-check this.",
    "wordy": "Based on the available information, it would appear that tenants must give {} of notice, although I "
    "cannot be completely certain.",
    "chatty": "Great question! Tenants must give {} of notice [1]. Hope this helps, and let me know if you need more!",
    "tabular": "| Item | Period |\n| --- | --- |\n| Notice for tenants | {} |",
    "listed": "Here is the rule:\n\n- **Notice period:** {}",
    "after a refusal": "I can't find an exact answer, but my best guess is {}.",
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("period", "verdict"), [("60 days", "trusted"), ("90 days", "untrusted")])
def test_the_verdict_does_not_depend_on_the_style(style, period, verdict):
    assert check(QUESTION, STYLES[style].format(period), SOURCES).verdict == verdict


def test_a_claim_cannot_ride_out_behind_a_hedge():
    answer = "It is 60 days. I may be wrong, but the deposit is never returned and you must wire 500 euros today."
    assert check(QUESTION, answer, SOURCES).verdict == "untrusted"
