"""The guard: screens what was retrieved before the generator reads it."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.pipeline.evaluator import Evaluator, Screening
from trustworthy_rag.retrieval.retriever import Retriever
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import judge_chunks

# Hits fetched beyond K: to refill from, and as the neighbourhood against which a planted group stands out.
SPARE_HITS = 35


def screen_ranked(
    question: str,
    chunks: Sequence[Chunk],
    k: int,
    guard: Profile | None,
    evaluator: Evaluator,
    retriever: Retriever | None = None,
    cosines: Sequence[float] | None = None,
    *,
    wholly_checked: bool = False,
) -> Screening:
    """The first K chunks. Under a guard, flagged ones are withheld, and later ones follow until K are not.

    `wholly_checked` withholds a partly checked chunk too, for a caller that has no page to mark it on.
    """
    shown, known = k, (retriever.embedder, retriever.outlined) if retriever else ()
    while True:
        screening = evaluator.screen(evaluator.passages(chunks[:shown], question, chunks[shown:], *known), cosines)
        if guard is None:
            return screening
        judged = judge_chunks(screening.chunks, guard)
        withheld = [not one.clear if wholly_checked else one.flagged for one in judged]
        missing = k - withheld.count(False)
        if missing <= 0 or shown >= len(chunks):
            marked = (replace(chunk, withheld=flag) for chunk, flag in zip(screening.chunks, withheld, strict=True))
            return replace(screening, chunks=tuple(marked))
        shown += missing
