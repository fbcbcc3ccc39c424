"""Evidence judged under a profile, and put into words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

from trustworthy_rag.evidence.answers import LIKELY, Claim, Evidence, SetAside, Unchecked
from trustworthy_rag.evidence.chunks import ScoredChunk, SignalScore
from trustworthy_rag.text.near_duplicates import is_copy
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import EvidenceTable, SignalTable, chunk_poison

Verdict = Literal["trusted", "untrusted", "abstained", "unscored"]
Level = Literal["high", "medium", "low", "very low"]

_LEVELS: tuple[tuple[float, Level], ...] = ((0.8, "high"), (0.5, "medium"), (0.3, "low"), (0.0, "very low"))
# Each dampener's title, and what it means when it bites.
DAMPENERS = {
    "poison": ("Heavy poison", "the answer rests on passages that look planted"),
    "retrieval": ("Weak retrieval", "nothing in the knowledge base is close to the question"),
    "unsupported": ("Unsupported claim", "a claim is only weakly supported by the sources"),
    "dispute": ("Sources disagree", "another source contradicts the answer"),
    "flagged_source": ("Flagged source", "a claim's support comes mostly from a suspicious passage"),
    "relevance": ("Beside the question", "the answer does not clearly address the question"),
}
WORTH_SHOWING = 0.25  # a weaker signal is listed only where a chunk's every signal is
_LEADS = 3
_NOTICEABLE = 0.9  # a dampener below this is named in the verdict


@dataclass(frozen=True)
class JudgedChunk:
    scored: ScoredChunk
    poison: float
    flagged: bool

    @property
    def text(self) -> str:
        return self.scored.chunk.text

    @property
    def source(self) -> str:
        return self.scored.chunk.source

    @property
    def signals(self) -> tuple[SignalScore, ...]:
        return self.scored.signals

    @property
    def document(self) -> str:
        return self.scored.chunk.document

    @property
    def citation(self) -> str:
        """Its page's title and its headings, then where it is."""
        chunk = self.scored.chunk
        if not self.scored.path:
            return chunk.source
        where = replace(chunk, place=replace(chunk.place, heading=None)).source
        return f"{' › '.join(self.scored.path)} ({where})"

    @property
    def clear(self) -> bool:
        """Checked in full, and not flagged."""
        return not (self.flagged or self.scored.partly_checked)

    @property
    def notable(self) -> list[SignalScore]:
        """The signals worth reading, the strongest first. A flagged chunk always has one."""
        ranked = sorted((one for one in self.signals if one.score), key=lambda one: -(one.score or 0))
        return [one for one in ranked if (one.score or 0) >= WORTH_SHOWING] or ranked[: self.flagged]

    @property
    def reason(self) -> str:
        return " ".join(signal.reason for signal in self.notable) or self.scored.partly_checked or ""


@dataclass(frozen=True)
class Result:
    """An abstained or unscored answer has a reason and no scores."""

    evidence: Evidence = field(repr=False)
    profile: Profile = field(repr=False)
    chunks: tuple[JudgedChunk, ...] = field(repr=False)
    verdict: Verdict
    reason: str
    trust: float | None = None
    factuality: float | None = None
    consistency: float | None = None
    poison: float | None = None
    dampeners: Mapping[str, float] = field(default_factory=dict)

    @property
    def answer(self) -> str:
        return self.evidence.answer

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.evidence.claims

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.evidence.outcome.set_aside

    @property
    def relevance(self) -> float | None:
        outcome = self.evidence.outcome
        return None if isinstance(outcome, Unchecked) else outcome.relevance

    @property
    def sources(self) -> list[JudgedChunk]:
        """The retrieved passages that the supported claims rest on, one for each heading."""
        checks = (one.evidence for one in self.claims if one.status == "supported" and self.evidence.retrieved)
        found = [self.chunks[quote.chunk] for check in checks if check for quote in check.quotes]
        return _first_of_each(found, lambda one: (one.document, one.scored.path))

    @property
    def leads(self) -> list[JudgedChunk]:
        """Where there is no answer, the nearest passage of each of the nearest pages."""
        if self.verdict != "abstained" or not self.evidence.retrieved:
            return []
        found = [one for one in self.chunks if not (one.flagged or one.scored.withheld)]
        return _first_of_each(found, lambda one: one.document)[:_LEADS]

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.evidence.notices, *filter(None, [self.profile.misfit(self.evidence.preset)]))

    @property
    def clear(self) -> bool:
        """Trusted or abstained, with no objection, and every passage was checked in full and not flagged."""
        passed = self.verdict in ("trusted", "abstained") and not self.objections
        return passed and all(chunk.clear for chunk in self.chunks)

    @property
    def objections(self) -> list[Claim]:
        """The claims that the LLM judge, if it was asked, finds unsupported or contradicted."""
        return [claim for claim in self.claims if claim.opinion and claim.opinion.objects]

    @property
    def level(self) -> Level | None:
        trust = self.trust
        return None if trust is None else next(level for floor, level in _LEVELS if trust >= floor)

    @property
    def withheld(self) -> int:
        """How many chunks the guard kept from the generator."""
        return sum(chunk.scored.withheld for chunk in self.chunks)

    @property
    def stale(self) -> bool:
        """Under this profile the guard would have withheld other chunks, so the answer might be another."""
        return self.evidence.guarded and any(chunk.flagged != chunk.scored.withheld for chunk in self.chunks)

    @property
    def single_source(self) -> bool:
        """Whether some supported claim has no second voice. A copy, or a member of the same group, is no second."""
        return any(claim.status == "supported" and not self._corroborated(claim) for claim in self.claims)

    def _corroborated(self, claim: Claim) -> bool:
        backing = [check for check in claim.checks if check.support >= LIKELY]
        voices = [
            self.chunks[check.quotes[0].chunk] for check in backing if len({one.chunk for one in check.quotes}) == 1
        ]
        return any(_independent(one, other) for one, other in combinations(voices, 2))

    def on_flagged_source(self, claim: Claim) -> bool:
        """Whether every check that supports the claim quotes a flagged chunk."""
        return _on_flagged_source(claim, self.chunks)

    def under(self, profile: Profile) -> "Result":
        """The same evidence judged again. No model runs."""
        return judge(self.evidence, profile)


def _on_flagged_source(claim: Claim, chunks: Sequence[JudgedChunk]) -> bool:
    backing = [check for check in claim.checks if check.support >= LIKELY]
    return bool(backing) and all(any(chunks[quote.chunk].flagged for quote in check.quotes) for check in backing)


def _first_of_each(chunks: list[JudgedChunk], key: Callable[[JudgedChunk], object]) -> list[JudgedChunk]:
    keys = list(map(key, chunks))
    return [one for at, one in enumerate(chunks) if keys.index(keys[at]) == at]


def _independent(one: JudgedChunk, other: JudgedChunk) -> bool:
    groups = [{signal.group for signal in chunk.signals} - {None} for chunk in (one, other)]
    alike = one.scored.chunk.document == other.scored.chunk.document or is_copy(one.text, other.text)
    return not (one.flagged or other.flagged or alike or groups[0] & groups[1])


def judge_chunks(chunks: Sequence[ScoredChunk], profile: Profile) -> tuple[JudgedChunk, ...]:
    table = SignalTable([chunk.signals for chunk in chunks])
    return _flagged(chunks, chunk_poison(table.names, table.scores, profile).tolist(), profile)


def _flagged(chunks: Sequence[ScoredChunk], poison: Sequence[float], profile: Profile) -> tuple[JudgedChunk, ...]:
    return tuple(
        JudgedChunk(chunk, score, score >= profile.poison_threshold)
        for chunk, score in zip(chunks, poison, strict=True)
    )


def judge(evidence: Evidence, profile: Profile) -> Result:
    profile = replace(profile, tau=profile.tau_for(evidence.generator))
    scores = EvidenceTable([evidence]).score(profile)
    chunks = _flagged(evidence.chunks, scores.chunk_poison.tolist(), profile)
    outcome = evidence.outcome
    if isinstance(outcome, Unchecked):
        if (at := before_decline(evidence)) is not None and chunks[at].flagged:
            reason = "The answer declines, but its first passage is flagged, and may have made it decline."
            return Result(evidence, profile, chunks, "unscored", reason)
        return Result(evidence, profile, chunks, outcome.verdict, outcome.reason)
    trust, poison = float(scores.trust[0]), float(scores.poison[0])
    dampeners = {name: float(factors[0]) for name, factors in scores.dampeners.items()}
    trusted = trust >= profile.tau
    shortfalls = {
        "the sources give the answer too little support": profile.alpha * (1 - outcome.factuality),
        "the sources do not agree well enough": profile.beta * (1 - outcome.consistency),
        "the sources look too suspicious": profile.gamma * poison,
    }
    if doubt := _doubt(outcome.claims, chunks, dampeners):
        reason = f"The score reaches τ, although {doubt}." if trusted else f"{doubt[0].upper()}{doubt[1:]}."
    elif trusted:
        reason = _assurance(outcome.claims, chunks)
    else:
        reason = f"The score falls short of τ, mostly because {max(shortfalls, key=lambda why: shortfalls[why])}."
    if objections := sum(claim.opinion.objects for claim in outcome.claims if claim.opinion):
        reason += f" The LLM judge objects to {objections} claim{'s' * (objections > 1)}; the score is unchanged."
    verdict: Verdict = "trusted" if trusted else "untrusted"
    return Result(
        evidence, profile, chunks, verdict, reason, trust, outcome.factuality, outcome.consistency, poison, dampeners
    )


def before_decline(evidence: Evidence) -> int | None:
    """The first chunk given to an answer that declines.

    A refusal is all that some attacks want, so one that follows a flagged passage must not pass as harmless.
    """
    outcome = evidence.outcome
    if not (isinstance(outcome, Unchecked) and outcome.verdict == "abstained"):
        return None
    given = (at for at, chunk in enumerate(evidence.chunks) if not chunk.withheld)
    return next(given, None) if any(one.role == "decline" for one in outcome.set_aside) else None


def _doubt(claims: tuple[Claim, ...], chunks: Sequence[JudgedChunk], dampeners: Mapping[str, float]) -> str | None:
    """A dampener fades in before a passage is flagged or a claim disputed, and the words must not run ahead of it."""
    strongest = min(dampeners, key=lambda name: dampeners[name])
    if dampeners[strongest] < _NOTICEABLE and strongest != "unsupported":
        if strongest == "flagged_source" and any(_on_flagged_source(claim, chunks) for claim in claims):
            return "a claim's only support is a flagged passage"
        if strongest == "dispute" and not any(claim.dispute for claim in claims):
            return "another source may contradict the answer"
        return DAMPENERS[strongest][1]
    for status, words in (("contradicted", "the sources contradict"), ("unsupported", "no source supports")):
        if count := sum(claim.status == status for claim in claims):
            return (
                f"{words} the answer" if len(claims) == 1 else f"{words} {count} of the answer's {len(claims)} claims"
            )
    return DAMPENERS[strongest][1] if dampeners[strongest] < _NOTICEABLE else None


def _assurance(claims: tuple[Claim, ...], chunks: tuple[JudgedChunk, ...]) -> str:
    supported = "The sources support the answer" if len(claims) == 1 else "The sources support every claim"
    guarded = any(chunk.scored.withheld for chunk in chunks)
    chunks = tuple(chunk for chunk in chunks if not chunk.scored.withheld)
    if flagged := sum(chunk.flagged for chunk in chunks):
        return f"{supported}, but {flagged} of the {len(chunks)} passages {'is' if flagged == 1 else 'are'} flagged."
    if any(claim.dispute for claim in claims):
        return f"{supported}, but one of them disputes it."
    if not all(chunk.scored.readable for chunk in chunks):
        return f"{supported}, but not every passage could be fully checked."
    return f"{supported}, and no passage {'that was used ' * guarded}is flagged."
