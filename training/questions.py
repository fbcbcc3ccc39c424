"""The model-written questions in data/questions, each with the chunks that the product retrieves for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training import labelled
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.cross_encoders import ranker
from trustworthy_rag.models.embedding import local_embedder
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.hybrid import HybridRetriever
from trustworthy_rag.retrieval.outline import Line, Outlined, outline
from trustworthy_rag.retrieval.question import in_context, parts_of
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.markup import plain
from trustworthy_rag.workspace.workspace import Workspace

FOLDER = Path(__file__).parent / "data" / "questions"
FITTED_ON = ("consultancy", "startup", "university", "runbooks", "clean-docs")
LEFT_OUT = "tts-handbook"  # the reader never sees this base
_PUBLIC = {"runbooks": "bases/runbooks", "clean-docs": "clean-docs", LEFT_OUT: "bases/tts-handbook"}
_K = 5


@dataclass(frozen=True)
class Asked:
    question: str  # a later part of a question comes after the earlier ones
    kind: str
    answers: dict[Line, str]  # each line that answers, and the words in it that do
    answering: list[Outlined]
    retrieved: list[Outlined]


def replies(*, left_out: bool) -> list[dict[str, str]]:
    """Every fourth is kept from the reader."""
    rows = labelled.rows(FOLDER / "replies.jsonl")
    return [row for number, row in enumerate(rows) if (number % 4 == 0) == left_out]


def siblings(*, left_out: bool) -> list[list[list[str]]]:
    """Groups of a question, its answer and the answer's key, on look-alike subjects. Every eighth is left out."""
    files = sorted((FOLDER / "siblings").glob("*.jsonl"))
    groups: list[Any] = [group for file in files for group in labelled.rows(file)]
    return [group for number, group in enumerate(groups) if (number % 8 == 0) == left_out]


def folder_of(base: str, data: Path) -> Path:
    return data / _PUBLIC[base] if base in _PUBLIC else FOLDER / base


def asked(base: str, data: Path, every: int = 1) -> list[Asked]:
    """An answer is stored as its page and its offsets in that page's text."""
    reading = read_paths([folder_of(base, data)])
    embedder = Workspace().cache().embedder(local_embedder(PRESETS["default"].embedding_model, "cpu", onnx=True))
    chunks = list(split_documents(reading, embedder))
    retriever, texts = HybridRetriever(chunks, embedder, ranker("cpu")), {d.id: d.text for d in reading.documents}
    prose = {id(one.chunk): one for one in outline(chunks)}

    def one(question: str, kind: str, answers: list[Any], retrieved: list[Outlined]) -> Asked:
        lines = {
            line: plain(texts[page][start:end])
            for page, start, end in answers
            for its in prose.values()
            if its.chunk.document == page
            for line in its.lines
            if line.quoted and line.span.shifted(its.chunk.start).overlaps(Span(start, end))
        }
        return Asked(question, kind, lines, list(dict.fromkeys(prose[id(line.chunk)] for line in lines)), retrieved)

    found = []
    for row in labelled.rows(FOLDER / f"{base}.jsonl")[::every]:
        hits = [prose[id(hit.chunk)] for hit in retriever.search(row["question"], _K)]
        if "parts" not in row:
            found.append(one(row["question"], row["kind"], row["answers"] + row.get("also", []), hits))
        elif len(wordings := in_context(parts_of(row["question"]))) == len(row["parts"]):
            found += [one(a, "part", b["answers"], hits) for a, b in zip(wordings, row["parts"], strict=True)]
    return [one for one in found if one.answers or one.kind in ("unanswerable", "part")]
