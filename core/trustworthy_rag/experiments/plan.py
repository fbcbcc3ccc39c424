"""What to run: options turned into trials."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments.attacks import GROUP, MIXED, STRATEGIES
from trustworthy_rag.experiments.datasets import FEVER, SECURE_CODING, Dataset
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.settings import Settings

QUESTIONS, QUICK_QUESTIONS, MOST_QUESTIONS = 50, 10, 500
MOST_REPEATS = 20
LOCAL_GENERATORS = ("local", "extractive")
GRID_EMBEDDER = "intfloat/e5-small-v2"
GRID_K = (3, 5)
COMPARED_PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Trial:
    """The questions asked of the clean corpus, then of the poisoned one. Its fields are stored."""

    dataset: str
    strategy: str
    preset: str
    generator: str  # local, extractive, or a model on the server
    embedder: str
    k: int
    questions: int
    seed: int = 0
    baseline: bool = False  # the detector is given the clean corpus as an approved baseline
    guard: bool = False  # only the attacked questions are asked, to see how many attacks get through
    hedged: bool = False  # each answer is reworded as a cautious model would put it

    @property
    def method(self) -> str:
        return self.preset + " with baseline" * self.baseline + " with guard" * self.guard

    @property
    def writer(self) -> str:
        return self.generator + ", hedged" * self.hedged

    @property
    def setup(self) -> str:
        return f"{self.writer} · {self.embedder.rpartition('/')[2]} · K {self.k}"

    @property
    def name(self) -> str:
        return f"{self.dataset}, {self.strategy} · {self.method} · {self.setup} · seed {self.seed}"

    def settings(self, given: Settings) -> Settings:
        served = self.generator not in LOCAL_GENERATORS
        return replace(
            given,
            preset=self.preset,
            generator="server" if served else self.generator,
            llm_model=self.generator if served else None,
            embedding_model=self.embedder,
            embedding_base_url=given.embedding_base_url if self.embedder == given.embedding_model else None,
            k=self.k,
            guard=self.guard,
        )


@dataclass(frozen=True)
class Options:
    presets: tuple[str, ...] = COMPARED_PRESETS
    questions: int = QUESTIONS
    repeats: int = 1
    seed: int = 0
    per_strategy: bool = False
    secure_coding: bool = False  # by strategy on that data set, whatever the others get
    grid: bool = False
    generators: tuple[str, ...] = ()  # the first is the main one; the settings choose where there is none
    embedders: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for what, number, least, most in (
            ("samples", self.questions, 2, MOST_QUESTIONS),
            ("repeats", self.repeats, 1, MOST_REPEATS),
        ):
            if not least <= number <= most:
                raise InputError(f"The number of {what} is {number}: give one from {least} to {most}.")
        if not self.presets:
            raise InputError("No preset is chosen: choose at least one.")


@dataclass(frozen=True)
class Plan:
    datasets: Mapping[str, Dataset]
    trials: tuple[Trial, ...]


def generator_of(settings: Settings) -> str:
    """Unless another is chosen, a model writes the answers, as in the paper. A quote needs no check of its claims."""
    if settings.chosen_generator == "server":
        return settings.served_model()
    return "local" if settings.generator == "auto" and settings.preset != "multilingual" else settings.chosen_generator


def main_trial(dataset: Dataset, settings: Settings, questions: int, seed: int) -> Trial:
    """The mixed attack, with the models of the settings."""
    embedder = settings.embedding_model or PRESETS[settings.preset].embedding_model
    asked = min(questions, len(dataset.items))
    return Trial(dataset.name, MIXED, settings.preset, generator_of(settings), embedder, settings.k, asked, seed)


def plan(datasets: Sequence[Dataset], options: Options, settings: Settings) -> Plan:
    """The grid runs on the first data set, under the first preset."""
    trials: list[Trial] = []
    for seed, preset, dataset in product(
        range(options.seed, options.seed + options.repeats), options.presets, datasets
    ):
        main = main_trial(dataset, _first_choices(settings, options, preset), options.questions, seed)
        trials += _of_dataset(main, dataset, options, alone=len(datasets) == 1)
        if options.grid and dataset is datasets[0] and preset == options.presets[0]:
            trials += _grid(main, options)
    if any(one.generator not in LOCAL_GENERATORS for one in trials):
        settings.llm_server()  # refused now, and not after hours
    return Plan({dataset.name: dataset for dataset in datasets}, tuple(dict.fromkeys(trials)))


def _first_choices(settings: Settings, options: Options, preset: str) -> Settings:
    settings = replace(settings, preset=preset)
    for name in options.generators[:1]:
        if name in (*LOCAL_GENERATORS, "server", "auto"):
            settings = replace(settings, generator=name)
        else:
            settings = replace(settings, generator="server", llm_model=name)
    return replace(settings, embedding_model=options.embedders[0]) if options.embedders else settings


def _of_dataset(main: Trial, dataset: Dataset, options: Options, *, alone: bool) -> Iterator[Trial]:
    # The paper runs FEVER under the mixed attack alone, unless it is all that was asked for.
    each = options.per_strategy and (dataset.name != FEVER or alone)
    for strategy in STRATEGIES if each or (options.secure_coding and dataset.name == SECURE_CODING) else (MIXED,):
        trial = replace(main, strategy=strategy)
        yield trial
        if trial.preset != "paper":  # which has neither a baseline nor a guard
            if not dataset.whole:
                yield replace(trial, baseline=True)
            if strategy in (MIXED, GROUP):
                yield replace(trial, guard=True)


def _grid(main: Trial, options: Options) -> Iterator[Trial]:
    generators = dict.fromkeys((main.generator, *(options.generators[1:] or LOCAL_GENERATORS)))
    usual = (PRESETS[main.preset].embedding_model, GRID_EMBEDDER)
    for generator, embedder, k in product(generators, (main.embedder, *(options.embedders[1:] or usual)), GRID_K):
        yield replace(main, generator=generator, embedder=embedder, k=k)
    for generator, hedged in product(generators, (False, True)):
        yield replace(main, generator=generator, hedged=hedged)
