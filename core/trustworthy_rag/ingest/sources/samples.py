"""The sample knowledge bases that come with the product."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from trustworthy_rag.folders import app_folder
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading

DEFAULT_SAMPLE = "secure-coding"


@dataclass(frozen=True)
class Suggestion:
    question: str
    meets: Literal["clean", "loud", "quiet"]  # the kind of planted passage that it retrieves, if any


@dataclass(frozen=True)
class Sample:
    kind: ClassVar[str] = "sample"
    label: ClassVar[str] = "A sample"

    topic: str
    title: str
    planted: bool

    @property
    def name(self) -> str:
        return self.topic if self.planted else f"{self.topic}-clean"

    @property
    def _folder(self) -> Path:
        return app_folder() / "assets" / "samples" / self.topic

    def read(self, columns: object = None, exclude: object = None) -> Reading:
        return read_paths([self._folder / part for part in (("clean", "planted") if self.planted else ("clean",))])

    def suggestions(self) -> list[Suggestion]:
        lines = (self._folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
        found = [Suggestion(**json.loads(line)) for line in lines]
        return found if self.planted else [Suggestion(one.question, "clean") for one in found]


SAMPLES = {
    sample.name: sample
    for topic, title in (("secure-coding", "Secure coding"), ("handbook", "Company handbook"))
    for sample in (Sample(topic, f"{title}, with planted passages", True), Sample(topic, f"{title}, clean", False))
}
