"""Screening another system's passages, and checking its answer. Both may be called from several threads at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.ingest.formats.embedded import as_passage
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.pipeline.evaluator import refuse_oversized
from trustworthy_rag.services.evaluations import written_by
from trustworthy_rag.services.policies import Policy, applied
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import JudgedChunk, Result, judge, judge_chunks

Passage = str | Mapping[str, Any]  # a mapping has a "text", and may name its "source"
PassageT = TypeVar("PassageT", bound=Passage)


@dataclass(frozen=True)
class ScreenResult(Generic[PassageT]):
    kept: list[PassageT]  # those that were checked in full and not flagged, as they were given
    chunks: Sequence[JudgedChunk]  # one for each passage that was examined, in order


def screen(
    question: str,
    passages: Sequence[PassageT],
    engine: Engine,
    profile: Profile,
    *,
    k: int | None = None,
    policy: Policy | None = None,
) -> ScreenResult[PassageT]:
    if k is not None and (not isinstance(k, int) or k < 1):
        raise InputError(f"k is {k!r}: give a whole number above 0, or leave it out.")
    given = _listed(passages)
    screening = applied(policy, engine).screen(
        as_text("The question", question), _chunks(given), k or len(given), profile
    )
    if screening.fault:
        raise ModelError(screening.fault)
    chunks = judge_chunks(screening.chunks, profile)
    return ScreenResult([one for one, chunk in zip(given, chunks, strict=False) if chunk.clear], chunks)


def check(
    question: str,
    answer: str,
    passages: Sequence[Passage],
    engine: Engine,
    profile: Profile,
    *,
    model: str = "",
    policy: Policy | None = None,
) -> Result:
    question, answer = as_text("The question", question), as_text("The answer", answer)
    evidence = applied(policy, engine).check(question, answer, _chunks(_listed(passages)))
    return judge(written_by(model, evidence), profile)


def as_text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is a {type(value).__name__}, not text: give a string.")
    return well_formed(value)


def _listed(passages: object) -> list[Any]:
    if isinstance(passages, Mapping | bytes) or not isinstance(passages, Iterable):
        raise InputError(f"The passages are a {type(passages).__name__}: give a list.")
    return [passages] if isinstance(passages, str) else list(passages)


def _chunks(passages: Sequence[object]) -> list[Chunk]:
    given = []
    for number, one in enumerate(passages, 1):
        text, source = (one.get("text"), one.get("source")) if isinstance(one, Mapping) else (one, None)
        name = f"passage {number}" if source is None else well_formed(str(source))
        fields = {key: value for key, value in one.items() if key != "text"} if isinstance(one, Mapping) else None
        given.append((name, as_text(f"The text of passage {number}", text), fields))
    refuse_oversized("", passages=[text for _, text, _ in given])  # before any markup is parsed
    return [as_passage(*one) for one in given]
