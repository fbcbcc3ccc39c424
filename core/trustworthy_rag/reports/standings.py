"""Where a knowledge base stands, in the words of the Overview page and of the one-page report. No page is quoted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from trustworthy_rag.audit.decisions.log import CHOICES, Decision
from trustworthy_rag.audit.standing import Standing, Wait
from trustworthy_rag.audit.waiting import Waiting
from trustworthy_rag.reports import markdown, markup
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.reports.wording import count, headline, kinds, listed, moment

_CHANGED = "The knowledge base has changed since, and the audit does not cover that."
_LIMIT = (
    "A finding is a sign that needs a person's decision, not proof. A false statement that is worded normally, and "
    "that no other page or baseline contradicts, cannot be detected."
)
_UNNAMED = "someone unnamed"
_WEEK = 7
# So that a report fits one page, whatever it is about. The rest is counted.
_DECISION_ROWS, _UNREAD_ROWS, _NAMES, _NAME_CHARS = 5, 3, 2, 50


@dataclass(frozen=True)
class Bar:
    label: str
    number: int
    height: float


@dataclass(frozen=True)
class Listing:
    title: str
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    rest: str  # what the rows leave out, or that there are none


class Told:
    """A standing in words, as of now."""

    def __init__(self, standing: Standing) -> None:
        self.standing = standing
        self._now = datetime.now(UTC)
        self.dated = f"As of {moment(self._now.isoformat())}, at a poison threshold of {standing.threshold:.2f}."
        self.facts = {
            "Last audited": self._audited(),
            "New": self._new(),
            "Waiting": self._waiting(),
            "Trend": self._trend(),
        }

    def _days(self, when: str) -> int:
        """By the calendar, so that last night's audit is a day old."""
        return max(0, (self._now.date() - datetime.fromisoformat(when).date()).days)

    def _audited(self) -> str:
        one = self.standing
        ago = f"{count(days, 'day')} ago" if (days := self._days(one.audited)) else "today"
        told = f"{moment(one.audited)}, {ago}: {count(one.summary.documents, 'document')}."
        return told if one.current else f"{told} {_CHANGED}"

    def _new(self) -> str:
        one = self.standing
        if not one.audited_before:
            return "There is no earlier audit to compare with."
        findings = [wait.finding for wait in one.waits if wait.finding.new]
        where = f", in {_names([name for finding in findings for name in finding.documents])}" * bool(findings)
        told = f"Since the audit of {one.audited_before[:10]}: {kinds_of(findings) or 'nothing to decide on'}{where}."
        unchecked = f" Newly not read or only partly checked: {one.newly_unchecked:,}." * bool(one.newly_unchecked)
        return told + unchecked + (f" Resolved: {one.summary.gone:,}." if one.summary.gone else "")

    def _waiting(self) -> str:
        if not (waits := self.standing.waits):
            return "No finding waits for a decision."
        oldest = min(waits, key=lambda wait: (wait.since, not wait.at_least))
        if len(waits) == 1:
            return f"1 finding, {self.waited(oldest)}."
        long = sum(number for since, number in Counter(one.since for one in waits).items() if self._days(since) > _WEEK)
        told = f"{count(len(waits), 'finding')}, the oldest {self.waited(oldest)}."
        return told + f" Waiting for over a week: {long:,}." * bool(long)

    def waited(self, wait: Wait) -> str:
        if not (days := self._days(wait.since)):
            return "since today" + " or earlier" * wait.at_least
        return f"for {'at least ' * wait.at_least}{count(days, 'day')}"

    def _trend(self) -> str:
        if not (trend := self.standing.trend):
            return "It starts with the next audit."
        (when, counts), now = trend[0], len(self.standing.waits)
        if len(trend) == 1 and counts.open == now:
            return "It needs a second audit."
        course = (
            "Level at" if now == counts.open else f"{'Up' if now > counts.open else 'Down'} from {counts.open:,} to"
        )
        return f"{course} {count(now, 'open finding')}, over {count(len(trend), 'audit')} since {when[:10]}."

    @property
    def bars(self) -> list[Bar]:
        """The open findings after each audit, and now if decisions have changed that."""
        points, now = [(when[:10], counts.open) for when, counts in self.standing.trend], len(self.standing.waits)
        if points and points[-1][1] != now:
            points.append(("now", now))
        most = max([1, *(number for _, number in points)])
        return [Bar(label, number, number / most) for label, number in points] if len(points) > 1 else []

    def finding(self, wait: Wait) -> tuple[str, str, str]:
        return finding_title(wait.finding), _names(wait.finding.documents), self.waited(wait)

    @property
    def listings(self) -> list[Listing]:
        first = list(map(self.finding, self.standing.first))
        opening = Listing("To open first", ("Finding", "In", "Waiting"), first, "" if first else "Nothing.")
        return [opening, _decided(self.standing.decisions), _not_read(self.standing)]


def kinds_of(findings: Sequence[Waiting]) -> str:
    numbers = Counter(one.kind for one in findings)
    return kinds(numbers["chunk"], numbers["conflict"], numbers["change"])


def finding_title(finding: Waiting) -> str:
    return finding.title + (finding.stake and f" (at stake: {finding.stake})")


def short(name: str, most: int = _NAME_CHARS) -> str:
    """Both ends of a long name tell more than its start."""
    name = one_line(name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def _names(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return listed([*map(short, distinct[:_NAMES]), *[f"{len(distinct) - _NAMES:,} more"] * (len(distinct) > _NAMES)])


def _decided(decisions: Sequence[Decision]) -> Listing:
    """A row for each day, person and kind of decision. The latest first."""
    sided = {one.batch for one in decisions if one.choice == "one_side"}  # its quarantines are part of it
    together: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for one in reversed(decisions):
        if not (one.choice == "quarantine" and one.batch in sided):
            together[one.when[:10], one.who or _UNNAMED, CHOICES[one.choice]].append(one.about)
    groups = list(together.items())
    rows = [
        (day, short(who), choice + f" ({len(about):,})" * (len(about) > 1), _names(about))
        for (day, who, choice), about in groups[:_DECISION_ROWS]
    ]
    others = [who for (_, who, _), about in groups[_DECISION_ROWS:] for _ in about]
    rest = f"And {count(len(others), 'earlier decision')}, by {_names(others)}." if others else ""
    return Listing("Decided", ("When", "Who", "Decision", "On"), rows, rest if rows else "Nothing yet.")


def _not_read(standing: Standing) -> Listing:
    unread, partly = standing.unread, standing.summary.partly_checked
    rows = [
        (short(", ".join(filter(None, [one.file, one.where]))), short(one.reason, 3 * _NAME_CHARS))
        for one in unread[:_UNREAD_ROWS]
    ]
    rest = [
        *["Every file was read."] * (not unread),
        *[f"And {len(unread) - len(rows):,} more, which the audit's report lists."] * (len(unread) > len(rows)),
        *[f"{count(partly, 'chunk')} could be only partly checked."] * bool(partly),
    ]
    return Listing("Not read", ("File", "Why"), rows, " ".join(rest))


def standings_report(format: str, standings: Sequence[Standing], unaudited: Sequence[str] = ()) -> str:
    """In HTML, each knowledge base prints on one page."""
    told, notes = list(map(Told, standings)), [f"{name} has not been audited." for name in unaudited]
    if format == "html":
        return markup.page("standings.html", pages=told, notes=notes, limit=_LIMIT)
    if format == "markdown":
        return markdown.document(*(block for one in told for block in _blocks(one)), *map(markdown.text, notes), _LIMIT)
    return "\n\n".join([*("\n".join(_lines(one)) for one in told), *map(one_line, notes)]) + "\n"


def _blocks(told: Told) -> Iterator[str]:
    yield markdown.heading(2, f"Review of {told.standing.name}")
    yield f"**{headline(told.standing.summary)}** {told.dated}"
    yield "\n".join(f"- **{label}:** {markdown.text(words)}" for label, words in told.facts.items())
    for listing in told.listings:
        yield markdown.heading(3, listing.title)
        yield markdown.table(listing.header, listing.rows) if listing.rows else ""
        yield markdown.text(listing.rest)


def _lines(told: Told) -> Iterator[str]:
    yield f"Review of {one_line(told.standing.name)}. {told.dated}"
    yield headline(told.standing.summary)
    yield from (f"{label}: {words}" for label, words in told.facts.items())
    for listing in told.listings:
        yield f"{listing.title}:"
        yield from (f"  {line}" for line in (*map(" · ".join, listing.rows), listing.rest) if line)
