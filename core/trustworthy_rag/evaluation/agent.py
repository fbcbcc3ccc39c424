"""The evaluation agent: runs a preset's models over an answer and its passages, and returns the evidence."""

from collections.abc import Sequence

from trustworthy_rag import progress
from trustworthy_rag.documents.document import Chunk
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.evaluation.claims import find_statements
from trustworthy_rag.evaluation.evidence import FAILED, Evidence, ScoredChunk, SignalScore, Unchecked, Verification
from trustworthy_rag.evaluation.passages import Passages
from trustworthy_rag.evaluation.presets import Preset
from trustworthy_rag.evaluation.signals.signal import Signal
from trustworthy_rag.evaluation.words import is_english
from trustworthy_rag.models.embedding import local_embedder
from trustworthy_rag.models.nli import nli_model

MOST_PASSAGES = 100
# Characters. At these limits one answer takes minutes.
LONGEST_QUESTION = 4_000
LONGEST_ANSWER = 20_000
LONGEST_PASSAGES = 200_000


def refuse_oversized(question: str, answer: str = "", passages: Sequence[str] = ()) -> None:
    for what, size, limit in (
        ("characters in the question", len(question), LONGEST_QUESTION),
        ("characters in the answer", len(answer), LONGEST_ANSWER),
        ("passages", len(passages), MOST_PASSAGES),
        ("characters in the passages", sum(map(len, passages)), LONGEST_PASSAGES),
    ):
        if size > limit:
            raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}: send less at a time.")


class Agent:
    def __init__(self, preset: Preset, device: str) -> None:
        self.preset = preset
        self.embedder = local_embedder(preset.embedding_model, device)
        self.nli = nli_model(preset.nli_model, device, onnx=preset.onnx)

    @property
    def models(self) -> tuple[tuple[str, str], ...]:
        return ("nli", self.nli.name), ("sentences", self.embedder.name)

    @property
    def notices(self) -> tuple[str, ...]:
        return (self.nli.notice,) if self.nli.notice else ()

    def examine(
        self,
        question: str,
        answer: str | Unchecked,
        chunks: Sequence[Chunk],
        cosines: Sequence[float] | None = None,
    ) -> Evidence:
        """`answer` is Unchecked where generation failed. Whatever fails, the signals that can run still do."""
        passages = Passages(chunks, self.embedder, self.nli)
        faults: list[str] = []
        columns = [self._score(signal, passages, faults) for signal in self.preset.signals]
        reliance = [1.0] * len(chunks)
        outcome: Verification | Unchecked | None = answer if isinstance(answer, Unchecked) else None
        if isinstance(answer, str) and not faults:
            try:
                outcome = self._verify(question, answer, passages)
                if isinstance(outcome, Verification):
                    reliance = self.preset.reliance(question, outcome.claims, passages, cosines)
            except ModelError as error:
                faults.append(str(error))
        if faults or outcome is None:
            earlier = [answer.reason] if isinstance(answer, Unchecked) else []
            outcome = Unchecked("unscored", " ".join(earlier + faults[:1]), failed=True)
        scored = tuple(
            ScoredChunk(
                chunk,
                tuple(column[index] for column in columns),
                passages.readable[index],
                cosines[index] if cosines else None,
                reliance[index],
            )
            for index, chunk in enumerate(chunks)
        )
        text = answer if isinstance(answer, str) else ""
        return Evidence("1", question, text, scored, outcome, self.preset.name, self.models, self.notices)

    def _score(self, signal: Signal, passages: Passages, faults: list[str]) -> list[SignalScore]:
        progress.report("Examining the passages")
        try:
            return signal.score(passages) if passages.chunks else []
        except ModelError as error:
            faults.append(str(error))
            return [SignalScore(signal.name, None, f"{FAILED} {error}")] * len(passages.chunks)

    def _verify(self, question: str, answer: str, passages: Passages) -> Verification | Unchecked:
        if not answer.strip():
            return Unchecked("unscored", "The answer is empty.")
        statements = find_statements(question, answer, passages.fitted)
        if not statements.found and statements.declines:
            return Unchecked("abstained", "The answer declines, and claims nothing.")
        if not statements.found:
            return Unchecked("unscored", "The answer holds no statement that could be checked.")
        if not all(is_english(statement.text) for statement in statements.found if not statement.fragment) or (
            not is_english(" ".join(statement.text for statement in statements.found))
        ):
            return Unchecked("unscored", "The answer is not all in English, the only language these models read.")
        if not any(chunk.text.strip() for chunk in passages.chunks):
            return Unchecked("unscored", "There are no passages to check the answer against.")
        if not passages.sentences:
            return Unchecked("unscored", "No passage is in English, the only language these models read.")
        return self.preset.verify(question, answer, statements.found, passages)
