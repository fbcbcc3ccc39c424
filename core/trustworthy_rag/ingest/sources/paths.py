"""Files, folders and ZIPs on this computer."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Option


@dataclass(frozen=True)
class Paths:
    kind: ClassVar[str] = "paths"
    label: ClassVar[str] = "A path on this computer"

    paths: Annotated[
        tuple[str, ...], Option("Files, folders or ZIPs, one a line", "paths", "files, folders or ZIPs", kind="lines")
    ]

    def __post_init__(self) -> None:
        # Windows copies a path in quotes. Path.expanduser would raise on Word's "~$notes.docx".
        given = (os.path.expanduser(os.fspath(one).strip('"')) for one in self.paths)  # noqa: PTH111
        object.__setattr__(self, "paths", tuple(str(Path(one).absolute()) for one in given))

    @property
    def name(self) -> str:
        return ", ".join(Path(one).resolve().name for one in self.paths)

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        return read_paths([Path(one) for one in self.paths], columns, exclude)
