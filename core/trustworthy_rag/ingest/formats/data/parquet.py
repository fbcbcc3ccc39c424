"""Parquet tables."""

from typing import Any

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.parser import refusing_broken
from trustworthy_rag.ingest.naming import some, unique
from trustworthy_rag.ingest.tables.rows import VECTOR_LENGTH, Row, Rows


def read_parquet(name: str, data: bytes) -> Rows:
    from pyarrow import BufferReader, parquet

    with refusing_broken("a Parquet file"):
        file = parquet.ParquetFile(BufferReader(data))
        limits.check_rows(file.metadata.num_rows, file.metadata.num_rows * len(file.schema_arrow))
        table = file.read(use_threads=False)
        columns = dict(zip(unique(table.column_names), table.columns, strict=True))
        vectors = [key for key, column in columns.items() if _holds_vectors(column)]
        binary: dict[str, None] = {}
        values = {
            key: [_value(one, key, binary) for one in column.to_pylist()]
            for key, column in columns.items()
            if key not in vectors
        }
        properties = [value.decode(errors="replace") for value in (table.schema.metadata or {}).values()]
    records = (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
    skipped = [*vectors, *binary]
    notes = (f"{name}: Vectors and binary values were not read, in {some(skipped)}.",) if skipped else ()
    return Rows(tuple(Row(*one) for one in enumerate(records, 1)), notes=notes, labels=tuple(properties))


def _holds_vectors(column: Any) -> bool:
    from pyarrow import compute, types

    is_list = types.is_list(column.type) or types.is_large_list(column.type) or types.is_fixed_size_list(column.type)
    if not (is_list and types.is_floating(column.type.value_type)):
        return False
    return bool((compute.min(compute.list_value_length(column)).as_py() or 0) > VECTOR_LENGTH)


def _value(value: object, column: str, binary: dict[str, None]) -> object:
    """As JSON would hold it. `binary` gets the column, if some of it is left out."""
    if isinstance(value, bytes):  # Impala and older Spark write text so
        text = value.decode(errors="replace")
        if "\0" not in text and 10 * text.count("\ufffd") <= len(text):
            return text
        return binary.setdefault(column)
    if isinstance(value, list) and value and all(isinstance(item, tuple) for item in value):  # a map
        value = dict(zip(unique([str(key) for key, _ in value]), (item for _, item in value), strict=True))
    if isinstance(value, dict):
        return {key: _value(item, column, binary) for key, item in value.items()}
    if isinstance(value, list):
        return [_value(item, column, binary) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value).removesuffix(" 00:00:00")
