"""What the HTTP service does. Any thread may call, and nothing that a caller sent is stored unless it records."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.evidence.answers import Evidence, Unchecked
from trustworthy_rag.pipeline.engine import Engine, usable_question
from trustworthy_rag.services import policies, questions, screening
from trustworthy_rag.services.screening import Passage, ScreenResult
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import Result, judge
from trustworthy_rag.workspace.knowledge_bases import KnowledgeBase
from trustworthy_rag.workspace.workspace import Workspace

_NO_ANSWER = Unchecked("unscored", "Only the passages were screened: there is no answer to score.")


class UnknownBase(InputError):
    pass


@dataclass(frozen=True)
class Service:
    engine: Engine
    profile: Profile
    workspace: Workspace
    records: bool

    def load_models(self) -> None:
        """Downloads those that are missing. One that fails is an error."""
        engine, question, text = self.engine, "When does it open?", "The gate opens at six. It shuts at ten."
        engine.evaluator.nli.score([(text, "It opens.")])
        engine.evaluator.warm_judges()
        outcome = engine.check(question, "At six.", [Chunk("", text)]).outcome
        if isinstance(outcome, Unchecked) and outcome.failed:
            raise ModelError(outcome.reason)
        if engine.settings.chosen_generator != "server":
            engine.generator.answer(question, [text])

    def screen(
        self, question: str, passages: Sequence[Passage], k: int | None, kb: str | None
    ) -> ScreenResult[Passage]:
        found = screening.screen(question, passages, self.engine, self.profile, k=k, policy=self._policy(kb))
        if self.records:
            chunks, evaluator = tuple(one.scored for one in found.chunks), self.engine.evaluator
            evidence = Evidence("1", question, "", chunks, _NO_ANSWER, evaluator.preset.name, evaluator.models)
            self._record("Served passages", evidence, kb)
        return found

    def check(self, question: str, answer: str, passages: Sequence[Passage], model: str, kb: str | None) -> Result:
        policy = self._policy(kb)
        result = screening.check(question, answer, passages, self.engine, self.profile, model=model, policy=policy)
        self._record("Served answers", result.evidence, kb)
        return result

    def ask(self, question: str, kb: str, k: int | None) -> Result:
        question, engine = usable_question(question), copy(self.engine)
        engine.settings = replace(engine.settings, k=k or engine.settings.k)
        evidence = questions.answer(question, self._stored(kb).id, engine, self.profile, self.workspace)
        self._record("Served answers", evidence, kb)
        return judge(evidence, self.profile)

    def _policy(self, kb: str | None) -> policies.Policy | None:
        try:
            return None if kb is None else policies.of_stored(kb, self.workspace)
        except InputError:
            self._stored(str(kb))
            raise

    def _stored(self, kb: str) -> KnowledgeBase:
        if base := self.workspace.bases.named(kb):
            return base
        raise UnknownBase(
            "kb names no stored knowledge base: give the name of one, as set by audit --name. Not a path."
        )

    def _record(self, name: str, evidence: Evidence, kb: str | None) -> None:
        """A knowledge base has runs of its own, which go when it is deleted."""
        if self.records:
            base = None if kb is None else self._stored(kb)
            self.workspace.runs.add_served(
                f"{name}: {base.name}" if base else name, base.id if base else None, evidence
            )
