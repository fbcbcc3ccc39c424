"""The evaluator, which the paper calls the evaluation agent: runs a preset's models, and returns the evidence."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from trustworthy_rag import progress
from trustworthy_rag.claims.quoted import verify_quoted
from trustworthy_rag.claims.relevance import relevance_of
from trustworthy_rag.claims.roles import sort_out
from trustworthy_rag.claims.statements import FRAGMENT_WORDS, Statement, statements_of
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.evidence.answers import Evidence, SetAside, Unchecked, Verification
from trustworthy_rag.evidence.chunks import FAILED, OTHER_LANGUAGE, ScoredChunk, SignalScore
from trustworthy_rag.generation.extractive import Quoted
from trustworthy_rag.models.checker import checker
from trustworthy_rag.models.cross_encoders import ranker, reader
from trustworthy_rag.models.embedding import Embedder, local_embedder
from trustworthy_rag.models.judge import Scoped, judge, screen
from trustworthy_rag.models.nli import nli_model
from trustworthy_rag.pipeline.labels import with_labels
from trustworthy_rag.pipeline.meanwhile import meanwhile
from trustworthy_rag.pipeline.presets import Preset
from trustworthy_rag.pipeline.score_cache import Cache, chunk_scores
from trustworthy_rag.retrieval.outline import outline_each
from trustworthy_rag.retrieval.passages import Outliner, Passages
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.dictionary import is_slip
from trustworthy_rag.text.document import EVERY_SIGNAL, Chunk
from trustworthy_rag.text.domains import parse_host
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.quantities import unit_of
from trustworthy_rag.text.words import words

MOST_PASSAGES = 100
# Characters. At these limits one answer takes minutes.
LONGEST_QUESTION = 4_000
LONGEST_ANSWER = 20_000
LONGEST_PASSAGES = 200_000

Check = Callable[[str | Quoted, Passages], Verification | Unchecked]


def refuse_oversized(question: str, answer: str = "", passages: Sequence[str] = ()) -> None:
    for what, size, limit in (
        ("characters in the question", len(question), LONGEST_QUESTION),
        ("characters in the answer", len(answer), LONGEST_ANSWER),
        ("passages", len(passages), MOST_PASSAGES),
        ("characters in the passages", sum(map(len, passages)), LONGEST_PASSAGES),
    ):
        if size > limit:
            raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}: send less at a time.")


@dataclass(frozen=True)
class Screening:
    passages: Passages
    chunks: tuple[ScoredChunk, ...]
    fault: str | None  # why a signal could not run


def unless_set_aside(signal: SignalScore, set_aside: Collection[str]) -> SignalScore:
    if not signal.score or {signal.name, EVERY_SIGNAL}.isdisjoint(set_aside):
        return signal
    return SignalScore(signal.name, 0.0, f"An analyst set this aside, at {signal.score:.2f}: {signal.reason}")


class Evaluator:
    def __init__(self, preset: Preset, device: str, cache: Cache | None = None) -> None:
        """`cache` spares an answer the work that an audit has done on its passages."""
        self.preset = preset
        self._cache = cache
        self._device = device
        self.embedder = local_embedder(preset.embedding_model, device, onnx=preset.onnx)
        self.nli = nli_model(preset.nli_model, device, onnx=preset.onnx)
        self.judge = judge(device)

    def with_signals(self, signals: Sequence[Signal]) -> "Evaluator":
        """One with the name of a signal of the preset takes its place."""
        extended = copy(self)
        by_name = {signal.name: signal for signal in (*self.preset.signals, *signals)}
        extended.preset = replace(self.preset, signals=tuple(by_name.values()))
        return extended

    @property
    def models(self) -> tuple[tuple[str, str], ...]:
        return ("nli", self.nli.name), ("sentences", self.embedder.name)

    @property
    def notices(self) -> tuple[str, ...]:
        models = (self.nli, self.embedder, self.passages(()).tagger, self.judge, screen(self._device))
        return tuple(filter(None, (one.notice for one in models)))

    def warm_judges(self) -> None:
        """And the tables of units, spellings and domains, which a short trial answer would not load."""
        if not self.preset.published:
            unit_of("hours"), is_slip("gatte"), parse_host("example.com")
            screen(self._device).score([("The gate opens at six.", "It opens.")])
            self.judge.score([(Scoped("The gate opens at six.", ""), Scoped("It opens.", ""))])

    def passages(
        self,
        chunks: Sequence[Chunk],
        question: str = "",
        background: Sequence[Chunk] = (),
        embedder: Embedder | None = None,
        outliner: Outliner = outline_each,
    ) -> Passages:
        """`embedder` stands in for the preset's if it is the same model, as one with stored vectors is."""
        if embedder is None or embedder.name != self.embedder.name or embedder.version != self.embedder.version:
            embedder = self._cache.embedder(self.embedder) if self._cache else self.embedder
        return Passages(
            chunks,
            embedder,
            self.nli,
            multilingual=self.preset.multilingual,
            question=question,
            background=background,
            device=self._device,
            outliner=outliner,
        )

    def screen(self, passages: Passages, cosines: Sequence[float] | None = None) -> Screening:
        """Whatever fails, the signals that can run still do."""
        faults: list[str] = []
        columns = [self._score(signal, passages, faults) for signal in self.preset.signals]
        scored = tuple(
            ScoredChunk(
                chunk,
                tuple(unless_set_aside(column[at], chunk.set_aside) for column in columns),
                passages.wholly_read[at],
                cosines[at] if cosines else None,
            )
            for at, chunk in enumerate(passages.chunks)
        )
        score = partial(self._score, faults=faults)
        scored = tuple(with_labels(one, self.preset.signals, passages, score) for one in scored)
        return Screening(passages, scored, next(iter(faults), None))

    def examine(
        self, question: str, answer: str, chunks: Sequence[Chunk], cosines: Sequence[float] | None = None
    ) -> Evidence:
        """Nothing is withheld, so the answer is checked while the chunks are screened."""
        passages = self.passages(chunks, question)
        # The first answer may download the models, and two downloads at once would garble the progress.
        if self.preset.published or not checker(self._device).loaded:
            return self.conclude(self.screen(passages, cosines), answer)
        with meanwhile(partial(self._check, answer, passages)) as checked:
            return self.conclude(self.screen(passages, cosines), answer, lambda *_: checked.result())

    def conclude(self, screening: Screening, answer: str | Quoted | Unchecked, check: Check | None = None) -> Evidence:
        """Sets the answer against the chunks that were not withheld. It is Unchecked where there is none."""
        question, chunks, fault = screening.passages.question, screening.chunks, screening.fault
        outcome: Verification | Unchecked | None = answer if isinstance(answer, Unchecked) else None
        if not isinstance(answer, Unchecked) and not fault:
            try:
                outcome, chunks = self._verify_used(answer, screening, check or self._check)
            except ModelError as error:
                fault = str(error)
        if fault or outcome is None:
            reasons = [answer.reason if isinstance(answer, Unchecked) else None, fault]
            outcome = Unchecked("unscored", " ".join(filter(None, reasons)), failed=True)
        reading = (ranker(self._device), reader(self._device)) if self.preset.reads else ()
        models = (*self.models, *zip(("reranker", "reader"), (one.name for one in reading), strict=False))
        others = filter(None, (one.notice for one in (*reading, checker(self._device))))
        notices = tuple(dict.fromkeys([*self.notices, *others]))
        evidence = Evidence("1", question, "", chunks, outcome, self.preset.name, models, notices)
        if isinstance(answer, Quoted):
            return replace(evidence, answer=answer.text, quoted=True, unanswered=answer.unanswered)
        return replace(evidence, answer=answer) if isinstance(answer, str) else evidence

    def _verify_used(
        self, answer: str | Quoted, screening: Screening, check: Check
    ) -> tuple[Verification | Unchecked, tuple[ScoredChunk, ...]]:
        chunks, passages = screening.chunks, screening.passages
        used = [at for at, chunk in enumerate(chunks) if not chunk.withheld]
        if len(used) < len(chunks):
            passages = passages.only([passages.chunks[at] for at in used])
        outcome = check(answer, passages)
        if isinstance(outcome, Unchecked):
            return outcome, chunks
        cosines = [cosine for at in used if (cosine := chunks[at].similarity) is not None]
        weights = dict(
            zip(used, self.preset.reliance(passages.question, outcome.claims, passages, cosines or None), strict=True)
        )
        weighed = tuple(replace(chunk, reliance=weights.get(at, 0.0)) for at, chunk in enumerate(chunks))
        return outcome.renumbered(used), weighed

    def _check(self, answer: str | Quoted, passages: Passages) -> Verification | Unchecked:
        if isinstance(answer, Quoted) and not self.preset.published:
            return verify_quoted(answer, passages)
        text = answer if isinstance(answer, str) else answer.text
        outcome = self.verify(text, passages)
        if isinstance(outcome, Verification) and not self.preset.published:
            return replace(outcome, relevance=relevance_of(text, outcome, passages, self._device))
        return outcome

    def _score(self, signal: Signal, passages: Passages, faults: list[str]) -> list[SignalScore]:
        progress.report("Examining the passages")
        try:
            if self._cache and signal.depends_on == "chunk":
                return signal.revise(passages, chunk_scores(signal, passages, self.preset.name, self._cache))
            return signal.revise(passages, signal.score(passages)) if passages.chunks else []
        except ModelError as error:
            faults.append(str(error))
            return [SignalScore(signal.name, None, f"{FAILED} {error}")] * len(passages.chunks)

    def verify(self, answer: str, passages: Passages) -> Verification | Unchecked:
        if not answer.strip():
            return Unchecked("unscored", "The answer is empty.")
        statements = statements_of(answer, passages.fitted)
        if self.preset.published:  # the paper scores every answer, even one that declines
            return self._verify_claims(answer, statements, (), passages)
        claims, set_aside = sort_out(statements, passages, self._device)
        return replace(self._verify_claims(answer, claims, set_aside, passages), set_aside=set_aside)

    def _verify_claims(
        self, answer: str, claims: Sequence[Statement], set_aside: Sequence[SetAside], passages: Passages
    ) -> Verification | Unchecked:
        if not claims and any(one.role == "decline" for one in set_aside):
            return Unchecked("abstained", "The answer declines, and claims nothing.")
        if not claims:
            return Unchecked("unscored", "The answer holds no statement that could be checked.")
        prose = [one.text for one in claims if not one.code]
        whole = [text for text in prose if len(words(text)) > FRAGMENT_WORDS]
        if not self.preset.multilingual and not all(map(is_english, [*whole, " ".join(prose)])):
            return Unchecked("unscored", f"The answer is not all in English. {OTHER_LANGUAGE}")
        if not any(words(chunk.text) for chunk in passages.chunks):
            return Unchecked("unscored", "There are no passages to check the answer against.")
        if not any(words(one.text) for one, read in zip(passages.unmasked, passages.readable, strict=True) if read):
            return Unchecked("unscored", f"No passage is in English. {OTHER_LANGUAGE}")
        return self.preset.verify(answer, claims, passages, self._device)
