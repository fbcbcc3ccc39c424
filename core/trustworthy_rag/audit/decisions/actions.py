"""An analyst's action on an audit, as the decisions that it comes to."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Literal

from trustworthy_rag.audit.decisions.anchoring import anchored
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.audit.evidence import Audit, FoundChange, FoundConflict
from trustworthy_rag.errors import InputError
from trustworthy_rag.signals import signal_title
from trustworthy_rag.text.addresses import find_addresses


def on_chunks(audit: Audit, numbers: Iterable[int], choice: Literal["quarantine", "dismiss"]) -> list[Decision]:
    rows = audit.index.iloc[list(numbers)]
    decisions = [
        Decision(choice, digest, identity if choice == "dismiss" else "", document)
        for digest, identity, document in zip(rows["digest"], rows["identity"], rows["document"], strict=True)
    ]
    return anchored(decisions, audit.corpus)


def on_conflict(audit: Audit, found: FoundConflict, right: int | None) -> list[Decision]:
    """`right` is the side that is right, 0 or 1, and the other is quarantined. None means that both hold."""
    numbers = (found.conflict.first.chunk, found.conflict.second.chunk)
    names = [audit.index["document"].iat[number] for number in numbers]
    if right is None:
        return [Decision("both_hold", found.key, about=f"{names[0]} and {names[1]}")]
    # The decision names the two sentences, so it covers every place where they meet.
    wrong = [
        quote.chunk
        for other in audit.overview.conflicts
        if other.key == found.key
        for quote, sentence in zip((other.conflict.first, other.conflict.second), other.sentences, strict=True)
        if sentence.split() == found.sentences[1 - right].split()
    ]
    about = f"{names[right]} is right, not {names[1 - right]}"
    return [Decision("one_side", found.key, about=about), *on_chunks(audit, dict.fromkeys(wrong), "quarantine")]


def on_change(audit: Audit, found: FoundChange, choice: Literal["accept", "reject"]) -> list[Decision]:
    """The text of a rejected change is quarantined until the page is put back."""
    withheld = on_chunks(audit, found.chunks, "quarantine") if choice == "reject" and found.change.after else []
    return [Decision(choice, found.key, about=found.change.document), *withheld]


def exception(folder: str, signal: str) -> Decision:
    return Decision("exception", signal, folder, f"“{signal_title(signal)}” in {folder or 'every folder'}")


def on_address(written: str, *, usual: bool) -> Decision:
    """A URL stands for its domain."""
    written = written.strip()
    readings = (written, f"https://{written}", f"bank account {written}")
    if not (found := next((its for its in map(find_addresses, readings) if len(its) == 1), None)):
        raise InputError("That is not one domain, mailbox, account or phone number: write it as in example.org.")
    return Decision("usual" if usual else "unusual", found[0].value, about=found[0].value)


def folders(audit: Audit) -> list[str]:
    """What an exception can cover: each folder, and each file."""
    files = [PurePosixPath(file) for file in audit.index["file"].unique() if file]
    return sorted({str(parent) for file in files for parent in file.parents[:-1]}) + sorted(map(str, files))
