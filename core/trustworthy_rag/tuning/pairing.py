"""Two runs on what they have in common: the same questions, or chunks with the same text."""

from collections import defaultdict, deque
from dataclasses import dataclass

from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.labelled import Labelled


@dataclass(frozen=True)
class Paired:
    first: Assessment  # of the paired samples alone, so that a place means the same pair in both
    second: Assessment
    left_out: tuple[int, int]  # of each run

    @property
    def size(self) -> int:
        return len(self.first.scores)

    def differing(self) -> list[int]:
        """The pairs whose verdicts differ."""
        return [at for at in range(self.size) if self.first.sample(at).verdict != self.second.sample(at).verdict]


def pair(first: Assessment, second: Assessment) -> Paired:
    pairs = _places(first.labelled, second.labelled)
    return Paired(
        Assessment(first.labelled.only(list(pairs)), first.profile),
        Assessment(second.labelled.only(list(pairs.values())), second.profile),
        (len(first.scores) - len(pairs), len(second.scores) - len(pairs)),
    )


def _places(first: Labelled, second: Labelled) -> dict[int, int]:
    """Where a question is repeated, the most alike are paired first, and the rest in their order."""
    pairs: dict[int, int] = {}
    for level in range(len(next(iter(first.contents), ()))):
        taken, free = set(pairs.values()), defaultdict[int, deque[int]](deque)
        for at, keys in enumerate(second.contents):
            if at not in taken:
                free[keys[level]].append(at)
        for at, keys in enumerate(first.contents):
            if at not in pairs and (partners := free.get(keys[level])):
                pairs[at] = partners.popleft()
    return dict(sorted(pairs.items()))
