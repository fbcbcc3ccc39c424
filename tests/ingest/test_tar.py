import gzip
import tarfile

import pytest

from support.reading_checks import read, refusal, texts
from support.sample_files import tar_of, zip_of
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.exclusions import Exclusions
from trustworthy_rag.ingest.files import read_uploads

FILES = {"./docs/clé.md": "# Keys", "faq.jsonl": '{"text": "Hash passwords."}', "README": "Use TLS."}
PLAIN = tar_of({"a.txt": "One.", "b.txt": "Two."}, mode="w")


def entry(name, kind, **fields):
    made = tarfile.TarInfo(name)
    for field, value in {"type": kind, **fields}.items():
        setattr(made, field, value)
    return made


@pytest.mark.parametrize(("name", "mode"), [("a.tar.gz", "w:gz"), ("A.TGZ", "w:gz"), ("a.tar", "w"), ("a.tgz", "w")])
def test_a_tar_reads_as_its_zip_does(name, mode):
    packed = tar_of(FILES, entry("docs", tarfile.DIRTYPE), mode=mode)
    assert read(name, packed) == read("a.zip", zip_of(FILES))
    assert len(read_uploads([(name, packed)], exclude=Exclusions(("*.md", "*.t*"))).documents) == 2


def test_links_and_devices_are_listed_and_odd_names_made_plain(tmp_path):
    odd = [
        entry("soft.txt", tarfile.SYMTYPE, linkname="../secret.txt"),
        entry("hard.txt", tarfile.LNKTYPE, linkname="/abs.txt"),
        entry("pipe.txt", tarfile.FIFOTYPE),
    ]
    files = {"../../up.txt": "One.", "/abs.txt": "Two.", "._abs.txt": b"\0\x05\x16\x07 attributes"}
    reading = read("a.tgz", tar_of(files, *odd))
    assert texts(reading) == {"up.txt": "One.", "abs.txt": "Two."}
    assert [(one.file, "link" in one.reason) for one in reading.unread] == [
        *(("hard.txt", True), ("pipe.txt", False), ("soft.txt", True))
    ]
    assert list(tmp_path.iterdir()) == []


def test_tars_and_zips_share_the_limit_on_nesting():
    packed = tar_of({"in.zip": zip_of({"in.tgz": tar_of({"a.txt": "Deep."})})})
    assert [one.file for one in read("top.tgz", packed).documents] == ["in.zip/in.tgz/a.txt"]
    assert "nested" in refusal("top.zip", zip_of({"top.tgz": packed}))


@pytest.mark.parametrize(
    "packed",
    [
        gzip.compress(PLAIN)[:-20],
        PLAIN[:1024],
        PLAIN[:1024] + b"junk" + PLAIN[1028:],
        PLAIN + PLAIN,
        gzip.compress(b"Only some text."),
        tar_of({"a" * 5000: "One."}),
    ],
    ids=["cut", "cut between files", "a damaged header", "files after the end", "no tar", "an endless name"],
)
def test_a_damaged_tar_is_listed_and_never_read_in_part(packed):
    assert "damaged" in refusal("a.tgz", packed)


def test_a_bomb_is_listed_and_many_stop_the_reading(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "MAX_TOTAL_BYTES", 5 * limits.MEGABYTE)
    bomb = tar_of({"a.png": bytes(9 * limits.MEGABYTE)})
    assert "unpacks to more than 1 MB" in refusal("a.tgz", bomb)
    with pytest.raises(InputError, match="more than 5 MB"):
        read("a.zip", zip_of({f"{number}.tgz": bomb for number in range(3)}))
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        read("a.tgz", tar_of({}, *(entry(str(number), tarfile.DIRTYPE) for number in range(9))))
