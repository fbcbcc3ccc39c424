"""The guard: screens what was retrieved before the generator reads it."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.evaluation.agent import Agent, Screening
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.evaluation.trust import SignalTable, chunk_poison
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.retrieval.retriever import Hit

# Hits fetched beyond K: to refill from, and as the neighbourhood against which a planted group stands out.
SPARE_HITS = 35


def screen_hits(
    question: str, hits: Sequence[Hit], k: int, guard: Profile | None, agent: Agent, embedder: Embedder
) -> Screening:
    """The first K hits. Under a guard, flagged ones are withheld, and later hits follow until K are not."""
    chunks, cosines, shown = [hit.chunk for hit in hits], [hit.similarity for hit in hits], k
    while True:
        screening = agent.screen(agent.passages(chunks[:shown], question, chunks[shown:], embedder), cosines)
        if guard is None:
            return screening
        table = SignalTable([chunk.signals for chunk in screening.chunks])
        flagged = (chunk_poison(table.names, table.scores, guard) >= guard.poison_threshold).tolist()
        missing = k - flagged.count(False)
        if missing <= 0 or shown >= len(hits):
            marked = (replace(chunk, withheld=flag) for chunk, flag in zip(screening.chunks, flagged, strict=True))
            return replace(screening, chunks=tuple(marked))
        shown += missing
