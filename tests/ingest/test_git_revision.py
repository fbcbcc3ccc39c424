import hashlib
from pathlib import Path

import pytest

from support import sample_files
from support.checkout import Checkout
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import NOTHING, Exclusions
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.services.commits import read_baseline

GATE = "The gate opens at six."


def texts(given, *paths, exclude=NOTHING):
    return {one.id: one.text.strip() for one in read_baseline(given, list(map(Path, paths)), {}, exclude).documents}


@pytest.mark.parametrize("paths", [["."], ["docs"], ["docs", "more"], ["docs/gate.md", "more/gate.md"], ["more/a.zip"]])
def test_a_revision_reads_as_its_checkout_did(paths):
    checkout, given, exclude = Checkout("wiki"), [Path("wiki", one) for one in paths], Exclusions(("drafts/*",))
    checkout.write({"docs/gate.md": GATE})
    Path("wiki/docs/link.md").symlink_to("gate.md")
    files = {
        ".gitattributes": "* export-ignore\n*.txt export-subst\n",
        "docs/-née *\n.txt": "$Format:%H$ stays as it is.",
        "docs/page.html": '<link rel="stylesheet" href="a.css"><p>Shown.</p><p class="x">Not shown at all.</p>',
        "docs/a.css": ".x {display: none}",
        "docs/logo.png": b"\x89PNG",
        "docs/drafts/old.md": "A draft.",
        "more/gate.md": "Another gate.",
        "more/a.zip": sample_files.zip_of({"faq.csv": "id,text\n1,Dogs travel on deck.\n"}),
    }
    checkout.commit("Ann", files)
    then = read_paths(given, {}, exclude)
    checkout.git("tag", "--annotate", "--message=First", "v1")
    checkout.commit("Bob", {"docs/gate.md": "It is shut.", "docs/page.html": None, "docs/new.md": "New."})
    now = read_baseline("v1", given, {}, exclude)
    assert (now.documents, now.unread) == (then.documents, then.unread)
    assert now.documents


def test_a_link_opens_no_file_that_is_not_read_in_the_checkout_or_in_a_revision():
    checkout = Checkout("wiki")
    checkout.write({"docs/gate.md": GATE, "docs/.env": "A=1", "notes.md": "Outside."})
    for name, target in {"env.txt": ".env", "git.txt": "../.git/config", "notes.md": "../notes.md"}.items():
        Path("wiki/docs", name).symlink_to(target)
    checkout.commit("Ann", {})
    whole = read_paths([Path("wiki")])
    assert [one.id for one in whole.documents] == ["notes.md", "docs/gate.md", "docs/notes.md"]
    assert {one.file for one in whole.unread} == {"docs/.env", "docs/env.txt", "docs/git.txt"}
    assert list(texts("HEAD", "wiki")) == [one.id for one in whole.documents]
    assert list(texts("HEAD", "wiki/docs")) == [one.id for one in read_paths([Path("wiki/docs")]).documents]


def test_a_submodule_a_worktree_and_lfs_are_followed():
    inner, outer = Checkout("inner"), Checkout("wiki")
    inner.commit("Ann", {"gate.md": GATE})
    outer.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", inner.root.absolute(), "docs/inner")
    id = hashlib.sha256(large := b"Dogs travel on deck.").hexdigest()
    outer.write({f".git/lfs/objects/{id[:2]}/{id[2:4]}/{id}": large})
    outer.commit("Ann", {"docs/dogs.txt": f"version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 20\n"})
    assert texts("HEAD", "wiki/docs") == {"dogs.txt": large.decode(), "inner/gate.md": GATE}
    outer.git("worktree", "add", "--quiet", "--detach", "../other")
    reading = read_baseline("main", [Path("other/docs")], {}, NOTHING)
    assert ([one.id for one in reading.documents], [one.file for one in reading.unread]) == (["dogs.txt"], ["inner"])


@pytest.mark.parametrize("name", ["--output=written", "--all", "-h", "absent", "^main", "HEAD:gate.md", "a\0b"])
def test_what_is_no_commit_is_refused(name):
    Checkout("wiki").commit("Ann", {"gate.md": GATE})
    with pytest.raises(InputError, match="The baseline"):
        texts(name, "wiki")
    assert not list(Path().rglob("written*"))


def test_a_folder_cannot_stand_in_for_a_revision():
    (checkout := Checkout(".")).commit("Ann", {"docs/gate.md": GATE})
    checkout.write({"main/gate.md": "It is shut."})
    with pytest.raises(InputError, match="both a path and a revision"):
        texts("main", "docs")
    assert (texts("main^0", "docs"), texts("./main", "docs")) == ({"gate.md": GATE}, {"gate.md": "It is shut."})


def test_a_tree_cannot_write_outside_its_folder(tmp_path):
    checkout = Checkout("wiki")
    checkout.commit("Ann", {"gate.md": GATE})
    (tmp_path / "tree").write_bytes(b"40000 ..\0" + bytes.fromhex(checkout.git("rev-parse", "HEAD^{tree}")))
    tree = checkout.git("hash-object", "-w", "--literally", "-t", "tree", tmp_path / "tree")
    with pytest.raises(InputError, match="it has a file called"):
        texts(checkout.git("commit-tree", "-m", "Edit", tree), "wiki")


def test_without_git_a_folder_is_still_a_baseline(monkeypatch):
    Checkout("wiki").commit("Ann", {"gate.md": GATE})
    monkeypatch.setenv("PATH", "")
    assert texts("wiki/gate.md", "wiki") == {"gate.md": GATE}
    with pytest.raises(InputError, match="git is not installed"):
        texts("HEAD", "wiki")
