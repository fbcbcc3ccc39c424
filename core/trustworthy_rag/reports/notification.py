"""The message to a chat about an audit's new findings. It has counts and names, and no text of a document."""

import re

from trustworthy_rag.audit.review import Review
from trustworthy_rag.audit.waiting import to_open_first, waiting
from trustworthy_rag.reports.standings import finding_title, kinds_of, short
from trustworthy_rag.reports.wording import count

_MARKS = re.compile(r"[&<>@\[\]*~`|\\{}#]|:(?! |\Z)")
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its full-width form


def notification(review: Review) -> dict[str, object]:
    """Slack reads `text` and `blocks`, and Teams the Adaptive Card. Names go in the elements that take no markup."""
    findings = waiting(review)
    new, unchecked = [one for one in findings if one.new], review.newly_unchecked
    told = [
        f"New in {_inert(review.overview.name)}: {kinds_of(new) or 'no finding in the text that was checked'}.",
        *[f"Newly not read or only partly checked: {unchecked:,}."] * bool(unchecked),
        *[f"Waiting for a decision: {count(len(findings), 'finding')}."] * bool(findings),
    ]
    first = [f"{finding_title(one)}: {', '.join(map(_inert, one.documents[:2]))}" for one in to_open_first(new, review)]
    lines = [" ".join(told), *first]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line}]} for line in lines],
    }
    return {
        "text": lines[0],
        "mrkdwn": False,
        "blocks": [{"type": "section", "text": {"type": "plain_text", "text": "\n".join(lines), "emoji": False}}],
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _inert(name: str) -> str:
    """Each chat has its own escapes, so whatever could make a link or a mention is swapped for a look-alike."""
    return _MARKS.sub(lambda mark: chr(ord(mark[0]) + _FULL_WIDTH), short(name))
