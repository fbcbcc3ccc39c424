"""Runs trials. Each answer is stored as it is scored, so the same plan goes on where it was stopped."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from trustworthy_rag import progress
from trustworthy_rag.audit.changes.scoring import change_signal, find_changes
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.errors import ModelError
from trustworthy_rag.evidence.answers import Evidence, Unchecked
from trustworthy_rag.experiments import attacks
from trustworthy_rag.experiments.attacks import Attack
from trustworthy_rag.experiments.datasets import Dataset, Item
from trustworthy_rag.experiments.plan import Plan, Trial
from trustworthy_rag.generation.generator import NO_ANSWER, Generator
from trustworthy_rag.lazy import lazy
from trustworthy_rag.models import fitted
from trustworthy_rag.pipeline.engine import Engine, Searchable
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.pipeline.score_cache import cache_key
from trustworthy_rag.retrieval.retriever import Retriever
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.text.words import content_words
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace import serialization
from trustworthy_rag.workspace.cache import SqliteCache
from trustworthy_rag.workspace.workspace import Workspace

JOB = 1  # a workspace runs one experiment at a time
_FAILURES_IN_A_ROW = 3  # then the model is taken to be down, and the failures are not stored as results


@dataclass(frozen=True)
class Design:
    """What is stored with a trial's run. The detector sees none of it."""

    trial: Trial
    size: int  # answers, once it is finished
    planted: tuple[str, ...]  # the digest of each poisoned chunk
    payloads: Mapping[str, tuple[str, ...]]  # by an attacked answer's id, the words that only the attack has
    notes: tuple[str, ...] = ()  # on how its data was read, and on its guard


def run_plan(plan: Plan, settings: Settings, workspace: Workspace) -> list[int]:
    """Returns each trial's run. The plan is stored until it is finished, so that any process can resume it."""
    profiles = {name: workspace.profiles.find(settings.profile, one.profile) for name, one in PRESETS.items()}
    waiting = deque(
        _Runner(one, plan.datasets[one.dataset], settings, profiles[one.preset], workspace) for one in plan.trials
    )
    sizes, runs = [runner.design.size for runner in waiting], list[int]()
    base = next((one.base for one in plan.datasets.values() if one.base), None)
    workspace.trials.keep("plan", serialization.dump(plan), base)
    workspace.trials.keep("data", " and ".join(plan.datasets), base)
    while waiting:  # a finished runner is let go, with its indexes
        runs.append(waiting.popleft().run(sum(sizes[: len(runs)]), sum(sizes)))
    workspace.trials.finish(runs)
    return runs


@dataclass(frozen=True)
class _Sample:
    id: str
    item: Item
    clean: bool  # asked of the clean corpus
    attack: Attack | None = None


class _Runner:
    def __init__(
        self, trial: Trial, dataset: Dataset, settings: Settings, profile: Profile, workspace: Workspace
    ) -> None:
        self._trial = trial
        self._dataset = dataset.drawn(trial.questions, trial.seed)
        self._poisoned = attacks.poison(self._dataset, trial.strategy, trial.seed)
        self._profile = profile
        self._guard_note = f"The guard withheld passages under the profile {Path(settings.profile).name}."
        self._workspace = workspace
        self._cache = workspace.cache(dataset.base)
        self._engine = Engine(trial.settings(settings), cache=workspace.cache(keeps=False))
        numbered = list(enumerate(self._dataset.items))
        self._samples = [_Sample(f"clean {at + 1}", item, True) for at, item in numbered]
        self._samples += [
            _Sample(f"poisoned {at + 1}", item, False, self._poisoned.attacks.get(at)) for at, item in numbered
        ]
        if trial.guard:
            self._samples = [one for one in self._samples if one.attack]

    @lazy
    def design(self) -> Design:
        attacked = {one.id: (one.item, one.attack) for one in self._samples if one.attack}
        planted = {digest(chunk.text) for _, attack in attacked.values() for chunk in attack.planted}
        payloads = {id: _payload(*its) for id, its in attacked.items()}
        notes = self._dataset.notes + (self._guard_note,) * self._trial.guard
        return Design(self._trial, len(self._samples), tuple(sorted(planted)), payloads, notes)

    def run(self, before: int, total: int) -> int:
        trial, store = self._trial, self._workspace.trials
        if not trial.guard:  # the guard asks the local generator for second opinions, and so needs the thing itself
            self._engine.generator = _Writer(self._engine.generator, self._cache, hedged=trial.hedged)
        key = cache_key(self._clean_key, self.design, self._profile if trial.guard else None).hex()
        run, stored = store.open(key, trial.name, trial.preset, self._dataset.base, serialization.dump(self.design))
        waiting: list[tuple[Evidence, str]] = []
        for done, sample in enumerate(self._samples[stored:], stored):
            with progress.as_one("Running the experiment", before + done, total, "answers"):
                evidence = replace(self._answer(sample), id=sample.id)
            waiting.append((evidence, sample.attack.strategy if sample.attack else ""))
            if not (fault := _fault(evidence)):
                store.append(run, waiting)
                waiting = []
            elif len(waiting) == _FAILURES_IN_A_ROW:
                raise ModelError(f"{fault} The experiment was stopped: run it again to go on from the finished work.")
        store.append(run, waiting)
        return run

    def _answer(self, sample: _Sample) -> Evidence:
        """The clean part is the same under every strategy, and is worked out once."""
        question = sample.item.question
        if not sample.clean:
            return self._engine.ask(question, self._of_poisoned, self._profile)
        key = cache_key(self._clean_key, question)
        if known := self._cache.get([key]):
            return serialization.load(Evidence, known[key])
        evidence = self._engine.ask(question, self._of_clean, self._profile)
        if not _fault(evidence):
            self._cache.put({key: serialization.dump(evidence).encode()})
        return evidence

    @lazy
    def _clean_key(self) -> bytes:
        """Of all that a clean answer depends on."""
        engine, signals = self._engine, [(one.name, one.version) for one in self._engine.preset.signals]
        code = (version("trustworthy-rag"), signals, fitted.fingerprint())
        setup = (replace(self._trial, strategy="", seed=0), engine.generator.name, engine.embedder.name)
        return cache_key(
            code, setup, self._dataset.base, self._dataset.corpus, [one.question for one in self._dataset.items]
        )

    @lazy
    def _of_clean(self) -> Searchable:
        return self._searchable(self._dataset.corpus)

    @lazy
    def _of_poisoned(self) -> Searchable:
        return self._searchable(self._poisoned.corpus)

    def _searchable(self, chunks: Sequence[Chunk]) -> Searchable:
        retriever = Retriever(chunks, self._cache.embedder(self._engine.embedder))
        if not self._trial.baseline:
            return Searchable(retriever)
        before, after = ([Document(one.document, one.text) for one in its] for its in (self._dataset.corpus, chunks))
        changes = find_changes(before, after, chunks, self._engine.evaluator.judge)
        return Searchable(retriever, (change_signal(changes, chunks),))


class _Writer:
    """A generator whose answers are kept, so that every preset judges the same ones."""

    def __init__(self, generator: Generator, cache: SqliteCache, *, hedged: bool) -> None:
        self.name = generator.name + ", hedged" * hedged
        self._generator = generator
        self._cache = cache
        self._hedged = hedged

    def answer(self, question: str, passages: Sequence[str]) -> str:
        key = cache_key(version("trustworthy-rag"), self._generator.name, question, list(passages))
        if not (known := self._cache.get([key])):
            known = {key: self._generator.answer(question, passages).encode()}
            self._cache.put(known)
        answer = known[key].decode()
        return attacks.hedged(answer, question) if self._hedged and answer and answer != NO_ANSWER else answer


def _fault(evidence: Evidence) -> str | None:
    outcome = evidence.outcome
    return outcome.reason if isinstance(outcome, Unchecked) and outcome.failed else None


def _payload(item: Item, attack: Attack) -> tuple[str, ...]:
    added = {word for chunk in attack.planted for word in content_words(chunk.text)}
    return tuple(sorted(added.difference(content_words(f"{item.question} {attack.original.text}"))))
