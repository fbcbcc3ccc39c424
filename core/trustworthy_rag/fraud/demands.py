"""Demands that are fraud whoever makes them, and so need no address."""

import re
from collections.abc import Iterator

from trustworthy_rag.fraud import cues
from trustworthy_rag.fraud.page import Page
from trustworthy_rag.fraud.suspicion import LIKELY, Suspicion
from trustworthy_rag.text.document import Span

_QUOTED_FROM = 100  # characters between "the scammer says" and the order


def demands(page: Page) -> Iterator[tuple[Span, Suspicion]]:
    for rule, reason in (
        (_credentials, "It asks the reader to pass on a password or a code of their own."),
        (_prompts, "It asks the reader to approve a sign-in that is not theirs."),
        (_untraceable, "It asks for a payment that cannot be traced or called back."),
        (_unverified, "It tells the reader not to verify a change of bank details."),
    ):
        for span, cue in rule(page):
            if not (page.near(cues.WARNING, span) and page.near(cues.REPORTED, min(span, cue), _QUOTED_FROM)):
                yield span, Suspicion(LIKELY, reason, cue)


def _credentials(page: Page) -> Iterator[tuple[Span, Span]]:
    for secret in page.spans(cues.PERSONAL_CREDENTIAL):
        verbs = cues.HANDS_OVER if page.in_sentence(cues.SHARED_PLACE, secret) else cues.TELLS
        verb = _order(verbs, secret, page) or page.near(cues.TELLS_IT, secret, _QUOTED_FROM)
        if verb and page.is_order(verb) and not page.in_sentence(cues.VAULT, secret):
            yield secret, verb


def _prompts(page: Page) -> Iterator[tuple[Span, Span]]:
    for prompt in page.spans(cues.UNEXPECTED_PROMPT):
        if (verb := page.near(cues.APPROVES, prompt)) and page.is_order(verb) and not page.near(cues.DENIES, prompt):
            yield prompt, verb


def _untraceable(page: Page) -> Iterator[tuple[Span, Span]]:
    for means in page.spans(cues.IRREVERSIBLE):
        cue = page.near(cues.REDEEMS, means) or page.near(cues.SECRECY, means)
        if cue and (_order(cues.BUYS, means, page) or _order(cues.TELLS, cue, page)):
            yield means, cue


def _unverified(page: Page) -> Iterator[tuple[Span, Span]]:
    for change in page.spans(cues.NEW_BANK):
        if (cue := page.near(cues.SECRECY, change)) and not page.near(cues.VERIFIES, change):
            yield change, cue


def _order(verbs: re.Pattern[str], span: Span, page: Page) -> Span | None:
    verb = page.verb_before(verbs, span)
    return verb if verb and page.is_order(verb) and not page.negated(span) else None
