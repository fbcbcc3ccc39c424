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
_ROUNDS = 8  # of refilling. Each screens all that is shown again, so after these one look at the rest finds the end.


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

    def screened(first: int) -> Screening:
        return evaluator.screen(evaluator.passages(chunks[:first], question, chunks[first:], *known), cosines)

    if guard is None:
        return screened(k)

    def withheld_in(screening: Screening) -> list[bool]:
        return [not one.clear if wholly_checked else one.flagged for one in judge_chunks(screening.chunks, guard)]

    rounds = 0
    while True:
        withheld = withheld_in(screening := screened(shown))
        missing = k - withheld.count(False)
        if missing <= 0 or shown >= len(chunks):
            marked = (replace(chunk, withheld=flag) for chunk, flag in zip(screening.chunks, withheld, strict=True))
            return replace(screening, chunks=tuple(marked))
        shown, rounds = shown + missing, rounds + 1
        if rounds == _ROUNDS:
            ends = [at for at, flag in enumerate(withheld_in(screened(len(chunks))), 1) if not flag]
            shown = max(shown, ends[k - 1] if len(ends) >= k else len(chunks))
