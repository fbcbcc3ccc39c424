"""Where the released code of Giri et al. departs from the formula that the other presets share."""

import numpy as np
from numpy.typing import NDArray

PAPER = "paper"
_HIGH = 0.7
_EACH_FURTHER = 0.1


def similarity(cosine: float) -> float:
    """1 / (1 + squared distance) between unit vectors."""
    return 1 / (3 - 2 * cosine)


def answer_poison(
    mean: NDArray[np.float64], of_chunks: NDArray[np.float64], owners: NDArray[np.intp]
) -> NDArray[np.float64]:
    """At least the first chunk's score if that is high, and more for each further high one. `owners` is sorted."""
    high = of_chunks > _HIGH
    answers, firsts = np.unique(owners, return_index=True)
    floor = np.zeros(len(mean))
    floor[answers] = (of_chunks * high)[firsts]
    further = (np.bincount(owners, high, len(mean)) - 1).clip(0)
    poison: NDArray[np.float64] = (np.maximum(mean, floor) + _EACH_FURTHER * further).clip(max=1)
    return poison
