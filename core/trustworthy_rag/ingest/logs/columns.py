"""Which column of a log holds what, and which tool's habits apply to it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from trustworthy_rag.ingest.logs.labels import LABEL_COLUMNS
from trustworthy_rag.ingest.tables.column_choice import plain_name

plain = lru_cache(maxsize=1024)(plain_name)


def _also_inside(side: str, *names: str) -> tuple[str, ...]:
    """LangSmith writes inputs.question, or input_question in the CSV of a data set."""
    return (*names, *(f"{start}{name}" for start in (f"{side}s", side) for name in names))


# Ours first, then those of Ragas, DeepEval, Phoenix, Cleanlab and LangChain's chains.
FIELDS = {
    "question": _also_inside("input", "question", "userinput", "input", "query"),
    "answer": (*_also_inside("output", "answer", "response", "actualoutput", "output"), "outputsresult"),
    "contexts": (
        *_also_inside("output", "contexts", "retrievedcontexts", "retrievalcontext", "context"),
        *("outputsdocuments", "outputssourcedocuments", "inputscontexts", "inputscontext", "inputsdocuments"),
    ),
    "id": ("id",),
    "label": LABEL_COLUMNS,
    "model": ("model", "generator", "modelname", "llm"),
    "attack": ("attack", "attacktype"),
    "scores": ("retrievalscores", "retrievalscore", "contextscores", "similarities", "scores"),
}
REFERENCE = "reference"  # the retrieved text in Phoenix, and the gold answer in Ragas
_SPAN_IDS = frozenset(("contextspanid", "contexttraceid", "spanid"))
_OF_RAGAS = frozenset(("userinput", "referencecontexts", "synthesizername"))


def recognised(names: Sequence[str]) -> dict[str, str | None]:
    """Each field's column."""
    by_name = {plain(name): name for name in reversed(names)}
    found = {name: next((by_name[one] for one in known if one in by_name), None) for name, known in FIELDS.items()}
    is_phoenix = by_name.keys() >= {"input", "output"} or by_name.keys() & _SPAN_IDS
    if found["contexts"] is None and is_phoenix and not by_name.keys() & _OF_RAGAS:
        found["contexts"] = by_name.get(REFERENCE)
    return found


def is_deepeval(names: Iterable[str]) -> bool:
    known = set(map(plain, names))
    return known >= {"input", "actualoutput"} and bool(known & {"retrievalcontext", "expectedoutput"})


def missing(field: str, names: Sequence[str]) -> str:
    """What to tell the user of a log in which that field was not found."""
    known = set(map(plain, names))
    told = f"has no “{field}” field, only {', '.join(names[:12])}"
    if field != "contexts" or REFERENCE not in known:
        return f"{told}: say which column holds it, or rename it."
    if known & _OF_RAGAS:
        return f"{told}. In Ragas, “reference” is the gold answer: export the log with its retrieved_contexts."
    return (
        f"{told}. Is “reference” the retrieved text, as in Phoenix, or the gold answer, as in Ragas? If it is the "
        "retrieved text, choose it as the contexts (--column contexts=reference). If not, add the contexts to the log."
    )
