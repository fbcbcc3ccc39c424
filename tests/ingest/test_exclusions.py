from pathlib import Path

from support.reading_checks import texts
from support.sample_files import zip_of
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.files import read_paths, read_uploads

FILES = {"a.md": b"Kept.", "b.PDF": b"x" * 999, "drafts/c.md": b"x" * 999, "old.zip": zip_of({"d.md": "Old."})}
EXCLUDE = Exclusions(("*.pdf", "drafts/*", "*.zip"))


def test_an_excluded_file_is_never_opened_and_counts_towards_no_limit(monkeypatch):
    for name, data in FILES.items():
        Path("wiki", name).parent.mkdir(parents=True, exist_ok=True)
        Path("wiki", name).write_bytes(data)
    opened, file_bytes = [], limits.file_bytes
    monkeypatch.setattr(limits, "file_bytes", lambda path: opened.append(path.name) or file_bytes(path))
    monkeypatch.setattr(limits, "MAX_FILES", 1)
    reading = read_paths([Path("wiki")], exclude=EXCLUDE)
    assert (opened, texts(reading), reading.unread) == (["a.md"], {"a.md": "Kept."}, ())
    assert reading.notes == ("Left out by --exclude: b.PDF, drafts/, old.zip.",)


def test_the_patterns_apply_to_uploads_and_inside_a_zip_that_is_given():
    for files in (list(FILES.items()), [("wiki.zip", zip_of(FILES))]):
        reading = read_uploads([one for one in files if one[0] != "old.zip"], exclude=EXCLUDE)
        assert (texts(reading), reading.unread) == ({"a.md": "Kept."}, ())
