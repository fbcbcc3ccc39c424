import os
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading_checks import read, refusal, texts
from support.sample_files import docx, pdf, xlsx, zip_of
from trustworthy_rag import progress
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.files import read_paths, read_uploads
from trustworthy_rag.ingest.formats.registry import SUFFIXES
from trustworthy_rag.ingest.naming import unique


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def test_a_folder_its_zip_and_its_upload_read_alike(tmp_path):
    files = {"b/keys.MD": b"# Keys\nRotate them.", "a.txt": b"Use TLS.", "faq.jsonl": b'{"text": "Hash passwords."}'}
    expected = {"a.txt": "Use TLS.", "b/keys.MD": "# Keys\nRotate them.", "faq.jsonl#1": "Hash passwords."}
    assert texts(read_paths([folder(tmp_path / "kb", files)])) == expected
    assert texts(read_uploads(list(files.items()))) == expected
    assert read("docs-v1.zip", zip_of(files)) == read("docs-v2.zip", zip_of(files)) == read_uploads(list(files.items()))


def test_bad_files_are_listed_and_the_rest_go_on():
    bad = {"a.pdf": b"%PDF-1.4 cut", "b.docx": b"PK", "c.txt": b"", "d.exe": b"MZ", "e.zip": b"no", "f.md": b" \n"}
    reading = read_uploads([*bad.items(), ("good.txt", b"Use TLS.")])
    assert texts(reading) == {"good.txt": "Use TLS."}
    reasons = {unread.file: unread.reason for unread in reading.unread}
    causes = ["damaged", "damaged", "empty", ".exe files are not read", "damaged", "no text"]
    assert [cause in reasons[name] for name, cause in zip(bad, causes, strict=True)] == [True] * 6


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt.*Check the path"):
        read_paths([tmp_path / "gone.txt"])
    with pytest.raises(InputError, match=r"gone\.txt.*does not exist"):
        limits.read_file(tmp_path / "gone.txt")


def test_files_that_share_a_name_are_told_apart(tmp_path):
    one, two = folder(tmp_path / "one", {"a.txt": "First."}), folder(tmp_path / "two", {"a.txt": "Second."})
    assert texts(read_paths([one, two, one / "a.txt"])) == {"one/a.txt": "First.", "two/a.txt": "Second."}
    zips = read_uploads([("x.zip", zip_of({"a.txt": "First.", "b.txt": "Alone."})), ("a.txt", b"Second.")])
    assert texts(zips) == {"a.txt": "Second.", "x.zip/a.txt": "First.", "b.txt": "Alone."}
    twins = read_uploads([("a.txt", b"First."), ("a.txt", b"Second.")])
    assert texts(twins) == {"a.txt": "First.", "a.txt (2)": "Second."}
    assert "a.txt (2)" in twins.notes[0]


def test_two_copies_of_a_wiki_page_have_different_identities():
    reading = read_uploads([(f"{title} {'a' * 32}.md", b"Text.") for title in ("Old", "New")])
    assert len({document.identity for document in reading.documents}) == 2


@given(st.lists(st.sampled_from(["a", "b", "a (2)", "a (3)", "a (2) (2)"])))
def test_unique_names_keep_each_first_holder(names):
    result = unique(names)
    assert len(set(result)) == len(names)
    assert all(result[names.index(name)] == name for name in names)


def test_links_out_of_the_folder_and_special_files_are_listed(tmp_path):
    outside = folder(tmp_path / "outside", {"secret.txt": "Private."})
    root = folder(tmp_path / "kb", {"a.txt": "Use TLS.", ".git/config": "x", ".notes.txt": "Still read."})
    (root / "file.txt").symlink_to(outside / "secret.txt")
    (root / "folder").symlink_to(outside)
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.txt")
    reading = read_paths([root])
    assert set(texts(reading)) == {"a.txt", ".notes.txt"}
    assert [unread.file for unread in reading.unread] == ["file.txt", "folder", "pipe.txt"]
    assert ".git" in reading.notes[0]


def test_hostile_names_are_made_plain_and_nothing_is_written(tmp_path):
    reading = read("a.zip", zip_of({"../../up.txt": "One.", "/abs\x1b[2J.txt": "Two.", "win\\x.txt": "Three."}))
    assert set(texts(reading)) == {"up.txt", "abs\ufffd[2J.txt", "win/x.txt"}
    assert list(tmp_path.iterdir()) == []


def test_zips_nest_up_to_the_limit():
    packed = zip_of({"a.txt": "Deep."})
    for _ in range(limits.MAX_ZIP_DEPTH - 1):
        packed = zip_of({"in.zip": packed})
    (document,) = read("top.zip", packed).documents
    assert (document.id, document.file) == ("a.txt", "in.zip/in.zip/a.txt")
    assert "nested" in refusal("top.zip", zip_of({"in.zip": packed}))


def patched(packed, offset, form, value):
    """With one field of the first entry in the ZIP's directory changed."""
    data = bytearray(packed)
    struct.pack_into(form, data, packed.index(b"PK\x01\x02") + offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (patched(zip_of({"a.txt": "x" * 9000}), 24, "<I", 10), "damaged"),
        (patched(zip_of({"a.txt": "x"}), 24, "<I", 2**31), "over the limit of 200 MB"),
        (patched(zip_of({"a.txt": "x"}), 8, "<H", 1), "encrypted"),
        (patched(zip_of({"a.txt": "x"}), 38, "<I", 0o120777 << 16), "link"),
        (zip_of({"a.txt": "x"}, zipfile.ZIP_BZIP2), "Deflate"),
        (zip_of({}), "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_zip_members_that_cannot_be_trusted_are_listed(packed, cause):
    assert cause in refusal("a.zip", packed)


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 4), ("MAX_FILES", 1), ("MAX_TOTAL_BYTES", 4000)])
def test_an_overall_limit_stops_the_reading(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="the limit"):
        read("a.zip", zip_of({f"{number}.txt": "x" * 1000 for number in range(5)}))


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    root = folder(tmp_path / "kb", {"big.txt": "x" * 11, "small.txt": "Fine."})
    reading = read_paths([root])
    assert (list(texts(reading)), reading.unread[0].file) == (["small.txt"], "big.txt")
    with pytest.raises(InputError, match="over the limit"):
        limits.read_file(root / "big.txt")


def test_progress_is_reported_and_a_listener_can_cancel():
    steps = []
    with progress.listening(steps.append):
        read_uploads([("a.txt", b"One."), ("b.txt", b"Two.")])
    assert [(step.label, step.done, step.total) for step in dict.fromkeys(steps)] == [
        ("Reading files", n, 2) for n in range(3)
    ]

    def cancel(step):
        raise RuntimeError("cancelled")

    with progress.listening(cancel), pytest.raises(RuntimeError, match="cancelled"):
        read("a.txt", "One.")


def test_threads_read_alike():
    files = [("a.pdf", pdf("Shown.", white="Unseen.")), ("b.docx", docx("Word.")), ("c.xlsx", xlsx([["text"], ["X."]]))]
    with ThreadPoolExecutor(4) as pool:
        readings = list(pool.map(read_uploads, [files] * 6))
    assert len(readings[0].documents) == 3
    assert readings == [readings[0]] * 6


PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "\r",
        "\x00",
        "\u200b",
        "\u2028",
        "é",
        "😀",
        "word",
        "id",
        "text",
        "1",
        "\\ud800",
    ),
    *(
        "<!--",
        "-->",
        "<p>",
        "</p>",
        "<div hidden>",
        "</div>",
        "<pre>",
        "<template>",
        "<style>",
        "<h1>",
        "<td>",
        "&#xd800;",
    ),
    *("`", "```", "# ", "> ", "- ", "---\n", "===\n", ".. ", "::", "|", "[//]: # (", ")", *'",;:[]{}<>\\'),
]


@pytest.mark.parametrize("suffix", [".txt", ".md", ".rst", ".html", ".csv", ".tsv", ".json", ".jsonl"])
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=4, max_size=30))
def test_any_text_is_read_with_sound_offsets_or_listed(suffix, pieces):
    assert suffix in SUFFIXES
    assert_sound(read("a" + suffix, "".join(pieces)))


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".pdf", ".docx", ".xlsx", ".zip"])
@given(changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=4))
def test_a_damaged_file_is_read_or_listed(suffix, changes):
    builders = {
        ".pdf": pdf,
        ".docx": docx,
        ".xlsx": lambda t: xlsx([["text"], [t]]),
        ".zip": lambda t: zip_of({"a.md": t}),
    }
    data = bytearray(builders[suffix]("Use TLS."))
    for where, byte in changes:
        data[int(where * len(data))] = byte
    assert_sound(read("a" + suffix, bytes(data)))


def assert_sound(reading):
    assert reading.documents or reading.unread
    for document in reading.documents:
        assert document.text.strip().encode()
        borders = [0, *(border for item in document.hidden for border in item.span), len(document.text)]
        assert borders == sorted(borders)
        offsets = [0, *(mark.offset for mark in document.marks), len(document.text)]
        assert offsets == sorted(offsets)


def test_a_tools_folder_hides_no_document(tmp_path):
    for name in (".git/a.md", "__pycache__/b.md", "__pycache__/c.pyc", "__MACOSX/._d.md", ".svn/e.md", ".svn/wc.db"):
        (file := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Some text.")
    reading = read_paths([tmp_path / "docs"])
    assert ([one.file for one in reading.documents], reading.unread) == ([".svn/e.md", "__pycache__/b.md"], ())
