import datetime
import decimal

import pyarrow

from support.reading_checks import PLANTED, hidden, read, refusal, refusal_here, texts
from support.sample_files import parquet
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.logs.reader import read_answers


def test_rows_are_documents_whatever_the_columns_types():
    table = parquet(
        id=[7, 8],
        text=[b"Use TLS.", f"<p hidden>{PLANTED}</p>".encode()],
        meta=[{"day": datetime.datetime(2026, 5, 4), "fee": decimal.Decimal("1.50")}, None],
        tags=pyarrow.array([[("team", "ops")], None], pyarrow.map_(pyarrow.string(), pyarrow.string())),
        embedding=[[0.5] * 64] * 2,
        picture=[b"\x89PNG\0", None],
    )
    reading = read("a.parquet", table)
    first, second = reading.documents
    assert (first.id, first.text, str(second.place_at(0))) == ("7", "Use TLS.", "a.parquet · row 2")
    assert first.metadata == {"meta.day": "2026-05-04", "meta.fee": "1.50", "tags.team": "ops"}
    assert hidden(second) == [(PLANTED, "unshown")]
    assert reading.notes == ("a.parquet: Vectors and binary values were not read, in embedding, picture.",)


def test_a_log_keeps_its_lists(tmp_path):
    log = parquet(user_input=["When?"], response=["At six."], contexts=[["Six.", "Ten."]], scores=[[0.5, 0.25]])
    (tmp_path / "a.parquet").write_bytes(log)
    (entry,) = read_answers(tmp_path / "a.parquet").entries
    assert [(one.text, *one.metadata.values()) for one in entry.contexts] == [("Six.", "0.5"), ("Ten.", "0.25")]


def test_a_table_that_is_cut_off_or_too_long_is_listed(monkeypatch):
    table = parquet(text=["One.", "Two."])
    assert texts(read("a.parquet", table)) == {"1": "One.", "2": "Two."}
    assert "damaged" in refusal("a.parquet", table[:-9])
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    assert "over the limit" in refusal_here("a.parquet", table)
