"""Where documents come from. A new source is a file in this folder and a line in this list."""

from pkgutil import resolve_name

from trustworthy_rag.ingest.sources.source import Source

SOURCES: tuple[type[Source], ...] = tuple(
    resolve_name(f"{__name__}.{name}")
    for name in (
        "uploads:UploadedFiles",
        "uploads:UploadedFolder",
        "paths:Paths",
        "postgres:Postgres",
        "qdrant:Qdrant",
        "chroma:Chroma",
    )
)
