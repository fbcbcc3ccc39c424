"""Settings turned into models: retrieve, generate, evaluate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.evidence.answers import Evidence, Provenance, Unchecked
from trustworthy_rag.generation import local
from trustworthy_rag.generation.extractive import NearestSentenceGenerator, Quoted, QuotingGenerator
from trustworthy_rag.generation.generator import Generator
from trustworthy_rag.generation.local import LocalGenerator, local_generator
from trustworthy_rag.generation.marking import states
from trustworthy_rag.generation.remote import RemoteGenerator
from trustworthy_rag.ingest.logs.reader import LogEntry
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.lazy import lazy
from trustworthy_rag.models import priority, tagger, workers
from trustworthy_rag.models.checker import CHECKER
from trustworthy_rag.models.cross_encoders import RANKER, READER, ranker
from trustworthy_rag.models.download import is_on_disk
from trustworthy_rag.models.embedding import Embedder, RemoteEmbedder, local_embedder
from trustworthy_rag.models.loading import choose_device
from trustworthy_rag.pipeline.evaluator import Evaluator, Screening, refuse_oversized
from trustworthy_rag.pipeline.guard import SPARE_HITS, screen_ranked
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.pipeline.score_cache import Cache
from trustworthy_rag.pipeline.second_opinion import with_second_opinion
from trustworthy_rag.retrieval.hybrid import HybridRetriever
from trustworthy_rag.retrieval.outline import Outlined
from trustworthy_rag.retrieval.retriever import Retriever, with_companions
from trustworthy_rag.settings import Settings
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.verdict.profile import Profile


@dataclass(frozen=True)
class Searchable:
    """A knowledge base that is ready to be asked."""

    retriever: Retriever
    signals: tuple[Signal, ...] = ()  # those that need all of it: fraud, and what changed since its baseline
    unread: tuple[Unread, ...] = ()
    notes: tuple[str, ...] = ()
    provenance: Provenance | None = None  # its answers get this

    @property
    def base(self) -> int | None:
        """Its id, if it is stored."""
        return self.provenance.base if self.provenance else None


class Engine:
    """Cheap to make: models are shared by the whole process, and load at their first use."""

    def __init__(self, settings: Settings, signals: Sequence[Signal] = (), cache: Cache | None = None) -> None:
        """`signals` run beside the preset's."""
        if settings.device != "auto":
            choose_device(settings.device)
        self.settings = settings
        self.preset = PRESETS[settings.preset]
        self.evaluator = Evaluator(self.preset, settings.device, cache).with_signals(signals)

    @lazy
    def embedder(self) -> Embedder:
        """The one that retrieves."""
        model, server = self.settings.embedding_model, self.settings.embedding_server()
        if not server:
            own = model in (None, "", self.preset.embedding_model)
            return self.evaluator.embedder if own else local_embedder(str(model), self.settings.device)
        if not model:
            raise InputError("An embedding server is set, but no model: set EMBEDDING_MODEL to one that it serves.")
        return RemoteEmbedder(server, model)

    @lazy
    def generator(self) -> Generator:
        settings = self.settings
        if settings.chosen_generator == "local":
            return local_generator(settings.device)
        if settings.chosen_generator == "extractive":
            if self.preset.multilingual:
                return NearestSentenceGenerator(self.evaluator.embedder)
            return QuotingGenerator(settings.device)
        return RemoteGenerator(settings.llm_server(), settings.served_model(), settings.llm_max_tokens)

    def index(self, chunks: Sequence[Chunk], cache: Cache, earlier: Retriever | None = None) -> Retriever:
        embedder = cache.embedder(self.embedder)
        if self.preset.published:
            return Retriever(chunks, embedder, earlier)
        return HybridRetriever(chunks, embedder, ranker(self.settings.device) if self.preset.reads else None, earlier)

    @property
    def has_its_models(self) -> bool:
        """Whether the preset's and the local generator's are on disk."""
        writing = local.MODELS if self.settings.chosen_generator == "local" else ()
        reading = (RANKER, READER) if self.preset.reads else ()
        ours = () if self.preset.published else (CHECKER, tagger.ENGLISH)
        models = (self.preset.embedding_model, self.preset.nli_model, *ours, *reading, *writing)
        return all(map(is_on_disk, models))

    def warm_up(self) -> None:
        """Loads the models ahead of the first question. It downloads nothing, and calls no server."""
        if self.has_its_models:
            self.evaluator.nli.score([("The gate opens at six.", "It opens.")])
            self.evaluator.warm_judges()
            self.check("When does it open?", "At six.", [Chunk("", "The gate opens at six. It shuts at ten.")])
            if self.settings.chosen_generator != "server":
                self.generator.answer("When does it open?", ["It opens at six."])

    def try_generator(self) -> str:
        progress.report("Testing the connection")
        answer = self.generator.answer("When does the library open?", ["The library opens at nine."])
        return f"{self.generator.name} works. Asked when a library that opens at nine opens, it said: {answer}"

    def try_embedder(self) -> str:
        progress.report("Testing the connection")
        return f"{self.embedder.name} works. Its vectors have {self.embedder.embed(['A test.']).shape[1]} dimensions."

    @priority.foreground()
    def ask(self, question: str, searched: Searchable, profile: Profile) -> Evidence:
        """`profile` tells the guard what to withhold. Where the generator fails, the chunks are still examined."""
        question, generator, settings = usable_question(question), self.generator, self.settings
        progress.report("Searching the knowledge base")
        retriever, evaluator = searched.retriever, self.evaluator.with_signals(searched.signals)
        hits = retriever.search(question, settings.k + SPARE_HITS)
        chunks, cosines = [hit.chunk for hit in hits], [hit.similarity for hit in hits]
        guard = profile if settings.guard else None
        k = with_companions(hits, settings.k)
        screening = screen_ranked(question, chunks, k, guard, evaluator, retriever, cosines)
        prose = screening.passages.outlined
        placed = (replace(one, path=its.path) for one, its in zip(screening.chunks, prose, strict=True))
        screening = replace(screening, chunks=tuple(placed))
        used = [its for one, its in zip(screening.chunks, prose, strict=True) if not one.withheld]
        evidence = self.evaluator.conclude(screening, self._answer(question, used))
        # Only with the local model: a second request would double a server's bill.
        if settings.guard and isinstance(generator, LocalGenerator):
            evidence = with_second_opinion(evidence, screening, generator.short_answer, evaluator)
        models = (("generator", generator.name), ("retrieval", retriever.embedder.name), *evidence.models)
        return replace(evidence, models=models, guarded=settings.guard, provenance=searched.provenance)

    def _answer(self, question: str, passages: Sequence[Outlined]) -> str | Quoted | Unchecked:
        if not passages:
            return Unchecked("abstained", "Every passage found was withheld, so no answer was written.")
        try:
            if isinstance(self.generator, QuotingGenerator):
                return self.generator.quote(question, passages)
            if isinstance(self.generator, NearestSentenceGenerator):
                lines = [line.text for one in passages for line in one.lines if states(line)]
                return self.generator.pick(question, lines)
            answer = self.generator.answer(question, [one.chunk.text for one in passages])
            refuse_oversized(question, answer)
        except (ModelError, InputError) as error:
            return Unchecked("unscored", str(error), failed=True)
        return answer

    @priority.foreground()
    def screen(self, question: str, chunks: Sequence[Chunk], k: int, profile: Profile) -> Screening:
        """The guard, on what another system has retrieved."""
        refuse_oversized(question, passages=list(map(_with_metadata, chunks)))
        return screen_ranked(question, chunks, k, profile, self.evaluator, wholly_checked=True)

    @priority.foreground()
    def check(self, question: str, answer: str, chunks: Sequence[Chunk]) -> Evidence:
        refuse_oversized(question, answer, list(map(_with_metadata, chunks)))
        return self.evaluator.examine(well_formed(question), well_formed(answer), chunks)

    def each(self, records: Sequence[LogEntry], examine: Callable[[LogEntry], Evidence]) -> list[Evidence]:
        """A row that cannot be used is unscored, with its reason, and the rest go on."""

        def one(record: LogEntry) -> Evidence:
            try:
                if record.fault:
                    raise InputError(record.fault)
                return replace(examine(record), id=record.id)
            except (InputError, ModelError) as error:
                outcome = Unchecked("unscored", str(error), failed=True)
                question, answer = well_formed(record.question), well_formed(record.answer)
                return Evidence(record.id, question, answer, (), outcome, self.preset.name)

        answers, results = [], workers.side_by_side(one, records)
        for done in range(len(records)):
            with progress.as_one("Scoring", done, len(records), "answers"):
                answers.append(next(results))
        return answers


def _with_metadata(chunk: Chunk) -> str:
    return chunk.text + "".join(label.text for label in chunk.labels if not label.parts)


def usable_question(question: str) -> str:
    if not question.strip():
        raise InputError("The question is empty: write one.")
    refuse_oversized(question)
    return well_formed(question.strip())
