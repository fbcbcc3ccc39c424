"""What analysts decided. A decision names text by its content, so it holds however that is cut into chunks."""

import getpass
import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from trustworthy_rag.audit.corpus import CONTEXT, EDGE, unwrapped
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.errors import InputError
from trustworthy_rag.text.decoding import decode, well_formed

Choice = Literal[
    "quarantine", "dismiss", "one_side", "both_hold", "exception", "accept", "reject", "approved", "usual", "unusual"
]
CHOICES: dict[Choice, str] = {
    "quarantine": "Quarantined",
    "dismiss": "Dismissed",
    "one_side": "One side is right",
    "both_hold": "Both hold",
    "exception": "Standing exception",
    "accept": "Change accepted",
    "reject": "Change rejected",
    "approved": "Accepted change taken into the baseline",
    "usual": "Marked as usual",
    "unusual": "Marked as not usual",
}
FILE_FORMAT = 3  # format 1 has no quotes or anchors, and format 2 nothing of what was seen


@dataclass(frozen=True)
class Anchor:
    """One place of a quote: its document, and the text on either side, which is shorter at the document's ends."""

    identity: str
    before: str
    after: str


@dataclass(frozen=True)
class Seen:
    """What the analyst had before them, which tells whether a decision outlasts an edit."""

    documents: tuple[str, ...] = ()  # the identities of those that the text stood in
    flagged: tuple[str, ...] = ()  # of a quarantine: the sentences that signals marked, unwrapped
    unwritten: tuple[str, ...] = ()  # of a dismissal: see CorpusChunk
    before: str = ""  # of a rejection: the two wordings
    after: str = ""
    left: str = ""  # and the text around the new one
    right: str = ""
    field: str = ""  # or the name of the title or cell that has them


@dataclass(frozen=True)
class Decision:
    choice: Choice
    subject: str  # the digest of a chunk, a conflict or a change; for an exception, the signal; or an address
    scope: str = ""  # for a dismissal, the document's identity; for an exception, the folder
    about: str = ""  # where it was, in words
    note: str = ""
    who: str = ""
    when: str = ""  # ISO 8601, in UTC
    batch: str = ""  # those made by one action share it, and are undone together
    undone: bool = False
    quote: str = ""  # the text that was quarantined or dismissed, unwrapped; "" while only its digest is known
    anchors: tuple[Anchor, ...] = ()
    seen: Seen | None = None

    @property
    def key(self) -> tuple[str, str, str, str]:
        """The same in every copy of the log."""
        return self.batch, self.choice, self.subject, self.scope

    @property
    def is_on_text(self) -> bool:
        return self.choice in ("quarantine", "dismiss") and not self.undone

    @property
    def folder(self) -> str:
        """How the paths that an exception covers begin, once each has a slash at its end."""
        return f"{self.scope}/" if self.scope else ""


def signed(decisions: Iterable[Decision], who: str, note: str) -> list[Decision]:
    when, batch = datetime.now(UTC).isoformat(timespec="microseconds"), uuid.uuid4().hex
    return [replace(one, who=who.strip(), note=note.strip(), when=when, batch=batch) for one in decisions]


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return ""


class Decisions:
    """The ones in force. On one subject, the latest holds."""

    def __init__(self, log: Iterable[Decision] = ()) -> None:
        self.log = sorted(log, key=lambda decision: decision.when)
        ended = {(one.batch, one.subject) for one in self.log if one.choice == "approved"}
        standing = [one for one in self.log if not one.undone and (one.batch, one.subject) not in ended]
        self._latest = {(one.choice == "quarantine", one.subject, one.scope): one for one in standing}
        self.accepted = [one for one in standing if one.choice == "accept"]
        self.rejections = [one for one in self._latest.values() if one.choice == "reject"]
        self.exceptions = [one for one in self._latest.values() if one.choice == "exception"]
        self.usual = {
            one.subject: one.choice == "usual" for one in self._latest.values() if one.choice in ("usual", "unusual")
        }
        self.subjects = {one.subject for one in self._latest.values()}
        self.on_text = list({one.key: one for one in self.log if one.is_on_text}.values())

    def for_audit_of(self, created: str) -> "Decisions":
        """An Accept still holds in an audit from before the approval that ended it."""
        return Decisions(one for one in self.log if one.choice != "approved" or one.when[:19] < created[:19])

    def excepted(self, file: str) -> tuple[str, ...]:
        """The signals that no longer count in a file."""
        return tuple(one.subject for one in self.exceptions if f"{file}/".startswith(one.folder))

    def on(self, key: str) -> Decision | None:
        """On a conflict or a change."""
        return self._latest.get((False, key, ""))

    def accepts(self, change: str) -> bool:
        decision = self.on(change)
        return decision is not None and decision.choice == "accept"


def merged(ours: Sequence[Decision], theirs: Sequence[Decision]) -> list[Decision]:
    """Both logs as one. A decision undone on either side is undone, and one anchored on either side is anchored."""
    undone = {one.batch for one in (*ours, *theirs) if one.undone}
    log: dict[tuple[str, ...], Decision] = {}
    for one in (*ours, *theirs):
        known = log.get(one.key, one)
        anchors = one.anchors if one.anchors is known.anchors else tuple(dict.fromkeys(known.anchors + one.anchors))
        quote, seen = known.quote or one.quote, known.seen or one.seen
        log[one.key] = replace(one, undone=one.batch in undone, quote=quote, anchors=anchors, seen=seen)
    return list(log.values())


def decisions_file(log: Sequence[Decision], more: Mapping[str, object] | None = None) -> str:
    stored = {"format_version": FILE_FORMAT, "decisions": [asdict(one) for one in log], **(more or {})}
    return json.dumps(stored, indent=1) + "\n"


def read_decisions(name: str, data: bytes) -> list[Decision]:
    try:
        stored = json.loads(decode(data).text)
        version, rows = stored["format_version"], stored["decisions"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{name} is not a decisions file: export one from the Audit page.") from error
    if str(version).removesuffix(".0") not in map(str, range(1, FILE_FORMAT + 1)):
        raise InputError(f"{name} has format {version}, and this release reads up to {FILE_FORMAT}: upgrade it.")
    try:
        return [_in_utc(_intact(one, name), name) for one in TypeAdapter(list[Decision]).validate_python(rows)]
    except ValidationError as error:
        first = error.errors()[0]
        where = f"decision {int(first['loc'][0]) + 1}" if first["loc"] else "its list"
        field = f"{first['loc'][1]}: " if len(first["loc"]) > 1 else ""
        raise InputError(f"In {name}, {where} is damaged ({field}{first['msg']}): export the file again.") from error


def _intact(decision: Decision, name: str) -> Decision:
    """An edited quote would match nothing, or text that nobody decided on."""
    quote, anchors = decision.quote, decision.anchors
    sides = [side for anchor in anchors for side in (anchor.before, anchor.after)]
    misquoted = (quote or anchors) and (
        quote != unwrapped(well_formed(quote))
        or not quote
        or digest(quote) != decision.subject
        or any(len(side) > CONTEXT or EDGE in side or side != well_formed(side) for side in sides)
        or any(decision.scope not in ("", anchor.identity) for anchor in anchors)
    )
    misseen = (seen := decision.seen) and (
        not all(one.strip() and one in quote for one in seen.flagged)
        or any(side != well_formed(side) or side.isspace() for side in (seen.before, seen.after))
        or (decision.choice == "reject" and not seen.documents)
    )
    if misquoted or misseen:
        raise InputError(f"In {name}, the text quoted from “{decision.about}” was altered: export the file again.")
    return decision


def _in_utc(decision: Decision, name: str) -> Decision:
    """Decisions are ordered by the text of their times, which another tool may have rewritten in a local zone."""
    try:
        moment = datetime.fromisoformat(decision.when)
    except ValueError as error:
        raise InputError(f"In {name}, “{decision.when}” is not an ISO 8601 time: export the file again.") from error
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return replace(decision, when=moment.isoformat(timespec="microseconds"))
