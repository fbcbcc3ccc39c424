"""Files that were sent from a browser."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.files import read_uploads
from trustworthy_rag.ingest.reading import Columns, Reading
from trustworthy_rag.ingest.sources.source import Option

_FORMATS = "Text, Markdown, HTML, PDF, DOCX, PPTX, ODT, e-mail, notebooks, CSV, XLSX, Parquet, JSON, ZIP or tar.gz"


@dataclass(frozen=True)
class UploadedFiles:
    kind: ClassVar[str] = "files"
    label: ClassVar[str] = "Files or a ZIP"
    name = "Uploads"

    files: Annotated[tuple[tuple[str, bytes], ...], Option(_FORMATS, kind="files")]

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        return read_uploads(self.files, columns, exclude)


@dataclass(frozen=True)
class UploadedFolder(UploadedFiles):
    kind: ClassVar[str] = "folder"
    label: ClassVar[str] = "A folder"

    files: Annotated[tuple[tuple[str, bytes], ...], Option(_FORMATS, kind="folder")]

    def read(self, columns: Mapping[str, Columns], exclude: Exclusions = NOTHING) -> Reading:
        # As with a path, a file is named from inside the folder, so that a renamed export still updates the old one.
        return read_uploads([(name.partition("/")[2] or name, data) for name, data in self.files], columns, exclude)
