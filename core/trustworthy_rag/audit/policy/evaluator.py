"""An evaluator under a policy: it runs its models only on what the audit has not seen, and applies the decisions."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cachetools import LRUCache

from trustworthy_rag.audit.corpus import unwrapped
from trustworthy_rag.audit.decisions.old_chunks import spans_with_digests
from trustworthy_rag.audit.policy.audited import Placed
from trustworthy_rag.audit.policy.blocked import Blocked
from trustworthy_rag.audit.policy.blocklist import SHORTEST
from trustworthy_rag.audit.policy.edits import edits_in, short_edits
from trustworthy_rag.audit.policy.policy import Policy
from trustworthy_rag.audit.policy.sources import path_of
from trustworthy_rag.errors import ModelError
from trustworthy_rag.evidence.answers import LIKELY, Evidence, Unchecked, Verification
from trustworthy_rag.evidence.chunks import FAILED, ScoredChunk, SignalScore
from trustworthy_rag.generation.extractive import Quoted
from trustworthy_rag.pipeline.evaluator import Check, Evaluator, Screening, unless_set_aside
from trustworthy_rag.pipeline.labels import with_labels
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals import CHANGED_MEANING, DECISION
from trustworthy_rag.signals.fraud import SIGNAL as FRAUD
from trustworthy_rag.signals.fraud import with_usual
from trustworthy_rag.signals.signal import Sign, strongest, summed
from trustworthy_rag.text.addresses import find_addresses
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.letters import View, letters_of, views_of

# Fields that the audit has not read are mostly the same for every passage: a folder, and the names of a few keys.
_screened_labels: LRUCache[object, ScoredChunk] = LRUCache(4096)
_lock = threading.Lock()


@dataclass(frozen=True)
class _Seen:
    """A passage, and what the policy knows of it."""

    views: tuple[View, ...]
    placed: Placed | None
    audited: bool  # all of it, with this preset's signals
    excepted: tuple[str, ...]


class PolicyEvaluator(Evaluator):
    def __init__(self, evaluator: Evaluator, policy: Policy) -> None:
        self._plain = evaluator.with_signals([] if evaluator.preset.published else [with_usual(policy.usual)])
        vars(self).update(vars(evaluator))  # its models, its cache and its signals
        self._policy = policy
        known = policy.audited and policy.audited.indexed
        own = [one.name for one in PRESETS[self.preset.name].signals]
        self._same_signals = bool(
            known and known.audit.overview.preset == self.preset.name and set(own) <= set(known.signals)
        )
        # A caller's own signals were in no audit, and bait depends on the question.
        always = (one for one in self.preset.signals if one.depends_on == "question" or one.name not in own)
        self._always = [replace(one, any_language=True) for one in always]  # the audit has told the language

    def screen(self, passages: Passages, cosines: Sequence[float] | None = None) -> Screening:
        faults: list[str] = []
        seen = [self._seen(chunk) for chunk in passages.chunks]
        new = self._screen_new(passages, seen, faults)
        asked = [self._score(one, passages, faults) for one in self._always] if len(new) < len(seen) else []
        scored = []
        for at, (chunk, its) in enumerate(zip(passages.chunks, seen, strict=True)):
            one = new.get(at) or self._as_audited(chunk, its, [column[at] for column in asked], passages, faults)
            signs = [*self._blocked(chunk, its), *self._edited(chunk, its, faults)]
            scored.append(replace(one, signals=_highest([*one.signals, *signs])))
        return Screening(passages, tuple(scored), next(iter(faults), None))

    def _seen(self, chunk: Chunk) -> _Seen:
        views, audited, decisions = views_of(chunk.text), self._policy.audited, self._policy.decisions
        placed = audited.place(chunk, views) if audited else None
        return _Seen(
            views,
            placed,
            bool(placed and placed.whole and self._same_signals),
            decisions.excepted(path_of(chunk.document)),
        )

    def _screen_new(self, passages: Passages, seen: Sequence[_Seen], faults: list[str]) -> dict[int, ScoredChunk]:
        """With the models. Dismissed text is blanked out first, so that it covers for nothing beside it."""

        def screened(chunks: dict[int, Chunk]) -> dict[int, ScoredChunk]:
            if not chunks:
                return {}
            others = [one for at, one in enumerate(passages.pool.chunks) if at not in chunks]
            screening = self._plain.screen(self.passages(list(chunks.values()), passages.question, others))
            faults.extend(filter(None, [screening.fault]))
            return dict(zip(chunks, screening.chunks, strict=True))

        chunks = {
            at: replace(passages.chunks[at], set_aside=one.excepted) for at, one in enumerate(seen) if not one.audited
        }
        rests = {
            at: rest for at, one in chunks.items() if (rest := self._policy.dismissed.without(one, seen[at].views))
        }
        found = screened(chunks | rests)
        # A new address may be what the dismissed wording now leads to.
        whole = screened({at: chunks[at] for at, rest in rests.items() if find_addresses(rest.text)})
        for at, one in found.items():
            chunk, more = (
                passages.chunks[at],
                [its for its in whole[at].signals if its.name == FRAUD.name] if at in whole else [],
            )
            if self._policy.audited and (placed := seen[at].placed) and self._same_signals:
                more += self._policy.audited.scored(chunk, placed).signals
            text = chunk.text + one.chunk.text[len(chunk.text) :]
            found[at] = replace(one, chunk=replace(chunk, text=text), signals=_highest([*one.signals, *more]))
        return found

    def _as_audited(
        self, chunk: Chunk, seen: _Seen, asked: Sequence[SignalScore], passages: Passages, faults: list[str]
    ) -> ScoredChunk:
        audited, placed = self._policy.audited, seen.placed
        assert audited is not None
        assert placed is not None
        scored = audited.scored(chunk, placed)
        aside = audited.set_aside(chunk, placed)
        signals = [*scored.signals, *(unless_set_aside(one, aside) for one in asked)]
        if not (labels := audited.unseen_labels(chunk, placed)):
            return replace(scored, signals=_highest(signals))
        with _lock:
            found = _screened_labels.get(key := (self.preset.name, labels))
        if not found:
            failed: list[str] = []
            blank = ScoredChunk(Chunk("", "", labels=labels), tuple(SignalScore(one.name, 0.0, "") for one in signals))
            found = with_labels(blank, self.preset.signals, passages, partial(self._score, faults=failed))
            faults += failed
            with _lock:
                _screened_labels.update({} if failed else {key: found})
        signals += [
            replace(one, spans=tuple(span.shifted(len(chunk.text)) for span in one.spans))
            for one in found.signals
            if one.score
        ]
        return ScoredChunk(
            replace(chunk, text=chunk.text + found.chunk.text), _highest(signals), scored.readable and found.readable
        )

    def _blocked(self, chunk: Chunk, seen: _Seen) -> Iterator[SignalScore]:
        blocklist = self._policy.blocklist
        signs: dict[str, list[Sign]] = {}
        fields = "\n".join(one.text for one in chunk.labels if not one.parts)
        audited, placed = self._policy.audited, seen.placed
        own, unseen = blocklist, fields
        if audited and placed and placed.page:
            own = blocklist.of_document(placed.page.document)
            unseen = "\n".join(one.text for one in audited.unseen_labels(chunk, placed))
        found: dict[Blocked, list[Span]] = {}
        for its, text in {own: fields, blocklist: unseen}.items():
            if its.blocked and len(letters_of(text)) >= SHORTEST:
                found |= {one: [] for one in its.found_in(views_of(text), "")}
        found |= own.found_in(seen.views, chunk.document, fields, chunk.numbers)
        for one, spans in found.items():
            signs.setdefault(one.signal, []).append(Sign(one.score, one.reason, tuple(spans)))
        if self._policy.unquoted and spans_with_digests(unwrapped(chunk.text), self._policy.unquoted):
            signs.setdefault(DECISION, []).append(Sign(1.0, "An analyst quarantined this text."))
        return (summed(name, its, pool=strongest) for name, its in signs.items())

    def _edited(self, chunk: Chunk, seen: _Seen, faults: list[str]) -> list[SignalScore]:
        audited, placed = self._policy.audited, seen.placed
        if not (audited and placed and self._policy.has_baseline) or placed.whole:
            return []
        try:
            if placed.pieces:
                changes = edits_in(placed.view, placed.pieces, self.judge)
            else:
                page = audited.indexed.named(chunk.document)
                changes = short_edits(seen.views[-1], page, self.judge) if page else []
        except ModelError as error:
            faults.append(str(error))
            return [SignalScore(CHANGED_MEANING, None, f"{FAILED} {error}")]
        signs = [
            Sign(one.severity, f"It differs from {one.document} as that was last audited. {one.reason}")
            for one in changes
            if not audited.expects(one)
        ]
        return [summed(CHANGED_MEANING, signs, pool=strongest)] if signs else []

    def conclude(self, screening: Screening, answer: str | Quoted | Unchecked, check: Check | None = None) -> Evidence:
        """An open conflict counts against a claim even if its other side was not retrieved. That side supports none."""
        evidence, audited = super().conclude(screening, answer, check), self._policy.audited
        given, outcome = screening.passages.chunks, evidence.outcome
        if not (audited and isinstance(outcome, Verification)) or self.preset.published:
            return evidence
        placed = [audited.place(one, views_of(one.text)) for one in given]
        rivals = list({one.chunk.source + one.chunk.text: one for one in audited.rivals(placed)}.values())
        if not rivals:
            return evidence
        try:
            wider = self.verify(evidence.answer, screening.passages.only([*given, *(one.chunk for one in rivals)]))
        except ModelError as error:
            return replace(evidence, outcome=Unchecked("unscored", str(error), failed=True))
        against = {
            claim.span: tuple(
                replace(one, support=0.0)
                for one in claim.checks
                if one.contradiction >= LIKELY and all(quote.chunk >= len(given) for quote in one.quotes)
            )
            for claim in (wider.claims if isinstance(wider, Verification) else ())
        }
        if not any(against.values()):
            return evidence
        claims = tuple(replace(one, checks=one.checks + against.get(one.span, ())) for one in outcome.claims)
        disputed = max((min(one.support, one.contradiction) for one in claims if one.dispute), default=0.0)
        outcome = replace(outcome, claims=claims, consistency=min(outcome.consistency, 1 - disputed))
        return replace(
            evidence, outcome=outcome, chunks=(*evidence.chunks, *(replace(one, reliance=0.0) for one in rivals))
        )


def _highest(signals: Iterable[SignalScore]) -> tuple[SignalScore, ...]:
    """One for each name. That a signal failed outranks any score."""
    best: dict[str, SignalScore] = {}
    for one in signals:
        best[one.name] = max(
            best.get(one.name, one), one, key=lambda its: (its.reason.startswith(FAILED), its.score or 0)
        )
    return tuple(best.values())
