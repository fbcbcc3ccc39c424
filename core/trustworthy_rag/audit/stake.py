"""What is at stake where two wordings differ. It only ranks conflicts and changes, and never flags or clears one."""

from collections.abc import Iterator, Sequence
from typing import Literal

from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.text.addresses import find_addresses
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.quantities import MONEY
from trustworthy_rag.text.values import values

Stake = Literal["bank account", "money", "address", "access", "date or deadline", "figure", ""]

# Set by judgement, not fitted. A doubtful conflict over money still ranks below a sure one over a deadline.
WEIGHTS: dict[Stake, float] = {
    "bank account": 1.0,
    "money": 0.9,
    "address": 0.85,
    "access": 0.8,
    "date or deadline": 0.7,
    "figure": 0.6,
    "": 0.5,
}
_OF_VALUE: dict[str, Stake] = {MONEY: "money", **dict.fromkeys(("date", "time", "second"), "date or deadline")}
# A text has the topic of the nearest description, so that no cosine threshold is tied to one embedder.
_TOPICS: dict[str, Stake] = {
    "Who has access, permissions or admin rights to a system.": "access",
    "Passwords, keys, credentials and two-factor authentication for signing in.": "access",
    "Who may enter a building or a room with a badge.": "access",
    "Confidential data must be encrypted and not shared.": "access",
    "The price, fee or cost that is paid.": "money",
    "Expenses are reimbursed, and payments refunded.": "money",
    "Salary, bonus and budget.": "money",
    "Pay the invoice to this bank account.": "money",
    "Where a place is, and when it opens.": "",
    "Who leads a team, and what their role is.": "",
    "Working hours, holidays and leave.": "",
    "How software is built, run and backed up.": "",
    "Food, travel, pets and everyday life.": "",
    "A fact of history, science or geography.": "",
    "Meetings, reports and schedules.": "",
    "Offices, rooms and equipment.": "",
}
_TOPIC_CHARS = 500  # enough to tell a topic, and within every embedder's window


def stakes(pairs: Sequence[tuple[str, str]], embedder: Embedder, *, edits: bool = False) -> list[Stake]:
    """For each pair of wordings, the gravest of its topic and of the exact values that only one of them has.

    An edit that adds a link puts an address at stake. Two pages disagree on one only if each gives one.
    """
    if not pairs:
        return []
    texts = [well_formed(second or first)[:_TOPIC_CHARS] for first, second in pairs]
    nearest = (embedder.embed(texts) @ embedder.embed(list(_TOPICS)).T).argmax(axis=1)
    topics, found = list(_TOPICS.values()), list[Stake]()
    for (first, second), at in zip(pairs, nearest, strict=True):
        both = set(_exact(first)), set(_exact(second))
        exact = {stake for stake, _ in both[0] ^ both[1]}
        if not edits and not all("address" in dict(its) for its in both):
            exact.discard("address")
        # "Refunds within 14 days" is about money, but what differs there is a deadline.
        topic: Stake = "" if topics[at] == "money" and exact - {"figure"} else topics[at]
        found.append(max({topic, *exact}, key=WEIGHTS.__getitem__))
    return found


def _exact(text: str) -> Iterator[tuple[Stake, object]]:
    for address in find_addresses(text):
        yield "bank account" if address.kind in ("account", "wallet") else "address", (address.value, address.path)
    for value in values(text):
        yield _OF_VALUE.get(value.kind, "figure"), (value.readings, value.unit)
