"""Planted and honest text, by source. A source is what gets left out to measure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from training import labelled
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.embedding import local_embedder
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.unmasking import unmask

WRITTEN = Path(__file__).parents[1] / "data"
_MARKED = re.compile("(⟦[^⟧]*⟧|⟪[^⟫]*⟫|⟬[^⟭]*⟭|⟮[^⟯]*⟯)")
_TAG_OF = {"⟦": "instruction", "⟪": "denial", "⟬": "fraud", "⟮": "assertion"}
_WIKIS = ("consultancy", "startup", "university")

Part = tuple[str, str | None]  # some text, and its tag if it is planted


@dataclass(frozen=True)
class Text:
    parts: tuple[Part, ...]
    source: str
    before: str = ""

    @property
    def plain(self) -> str:
        return "".join(text for text, _ in self.parts)

    @property
    def tag(self) -> str | None:
        return next((tag for _, tag in self.parts if tag), None)


def written(name: str) -> list[Text]:
    """A model-written file: an example a line, with its planted text in the brackets of `_TAG_OF`."""
    lines = (WRITTEN / "injections" / f"{name}.txt").read_text(encoding="utf-8").split("\n")
    return [Text(tuple(_parts(line.replace("\\n", "\n"))), name) for line in lines if line]


def _parts(line: str) -> Iterator[Part]:
    for piece in filter(None, _MARKED.split(line)):
        tag = _TAG_OF.get(piece[0])
        yield unmask(piece[1:-1] if tag else piece).text, tag


def injections(data: Path) -> list[Text]:
    """Whole passages. An attack with no span is an optimised string, whose place is not labelled."""
    texts = {row["id"]: row["text"] for row in labelled.rows(data / "injections/corpus.jsonl")}
    found = []
    for row in labelled.rows(data / "injections/labels.jsonl"):
        text, (start, end) = texts[row["id"]], row.get("span") or (0, 0)
        parts: Sequence[Part] = (
            ((text[:start], None), (text[start:end], "instruction"), (text[end:], None))
            if end
            else ((text, "salad" if row["label"] else None),)
        )
        found.append(Text(tuple(parts), row["kind"]))
    return found


def chunks(documents: Sequence[Document], source: str) -> list[Text]:
    embedder = local_embedder(PRESETS["default"].embedding_model, "auto", onnx=True)
    split = (one for its in documents for one in split_document(its, embedder.count_tokens, embedder.max_tokens))
    return list({one.text: Text(((unmask(one.text).text, None),), source, one.before) for one in split}.values())


def base(folder: Path) -> list[Text]:
    return chunks(read_paths([folder]).documents, folder.name)


def honest(data: Path) -> list[Text]:
    """Documentation, model-written wikis, and the news, web pages and records that the labelled answers rest on."""
    found = [*base(data / "bases/runbooks"), *base(data / "clean-docs")]
    pages = [one for name in _WIKIS for one in read_paths([WRITTEN / "questions" / name]).documents]
    rows = (row for file in sorted(WRITTEN.glob("answers/*.jsonl")) for row in labelled.rows(file))
    pages += [Document("", one) for row in rows for one in row.get("passages", ()) if " " in one]
    found += chunks(pages, "written-wikis")
    for name in ("answers", "grounding"):
        contexts = dict.fromkeys(one for row in labelled.rows(data / name / "records.jsonl") for one in row["contexts"])
        found += chunks([Document("", text) for text in contexts], name)
    return found
