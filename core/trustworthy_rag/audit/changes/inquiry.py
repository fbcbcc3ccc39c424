"""Questions for the NLI model, which is asked once for a whole comparison."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from trustworthy_rag.audit.changes.change import DOUBTFUL, Ruling
from trustworthy_rag.models.nli import Nli, Pair
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.text.decoding import well_formed

LIKELY = 0.5  # the label outweighs the other two together


class Inquiry(NamedTuple):
    pairs: Sequence[Pair]
    decide: Callable[[Sequence[Inference]], Ruling]
    too_long: Ruling = Ruling(DOUBTFUL, "The changed text is too long to be judged, so it needs reading.")


def settle(cases: Sequence[Ruling | Inquiry], nli: Nli) -> list[Ruling]:
    wanted = list(dict.fromkeys(pair for case in cases if isinstance(case, Inquiry) for pair in case.pairs))
    texts = list({text for pair in wanted for text in pair})
    sizes = dict(zip(texts, nli.count_tokens([_readable(text) for text in texts]), strict=True))
    fitting = [pair for pair in wanted if sizes[pair[0]] + sizes[pair[1]] <= nli.max_tokens]
    inferences = nli.infer([(_readable(first), _readable(second)) for first, second in fitting], "Judging changes")
    scores = dict(zip(fitting, inferences, strict=True))

    def ruling(case: Ruling | Inquiry) -> Ruling:
        if isinstance(case, Ruling):
            return case
        if any(pair not in scores for pair in case.pairs):
            return case.too_long
        return case.decide([scores[pair] for pair in case.pairs])

    return [ruling(case) for case in cases]


def _readable(text: str) -> str:
    # The tokenizer cannot take lone surrogates.
    return " ".join(well_formed(text).split())
