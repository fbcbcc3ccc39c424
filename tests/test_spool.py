import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag import spool
from trustworthy_rag.errors import InputError
from trustworthy_rag.spool import Mapped, Spool
from trustworthy_rag.text.document import Chunk


@given(st.lists(st.lists(st.text(), max_size=90), max_size=3), st.integers(0, 900), st.data())
def test_it_reads_as_a_list_does(parts, held, data):
    with patch.object(spool, "HELD", held):
        spooled, plain = Spool(Chunk), []
    for part in parts:
        spooled.extend(Chunk("a", text) for text in part)
        plain += (Chunk("a", text) for text in part)
    some = data.draw(st.slices(len(plain) + 2))
    for ours in (spooled, Mapped(spooled.__getitem__, range(len(plain)))):
        assert ours == plain != [*ours, Chunk("b", "")]
        assert ours[some] == plain[some]
        assert copy.deepcopy(ours) == plain
        assert [ours[at] for at in range(-len(plain), 0)] == plain
        with pytest.raises(IndexError):
            ours[len(plain)]


def test_only_the_first_items_stay_in_memory(monkeypatch):
    monkeypatch.setattr(spool, "HELD", 3_500)
    chunks = [Chunk("a", f"{number:1000}") for number in range(600)]
    seen, spooled = list(map(weakref.ref, chunks)), Spool(Chunk, chunks)
    del chunks
    gc.collect()
    assert sum(one() is not None for one in seen) == 3
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda at: int(spooled[at].text), range(600))) == list(range(600))


def test_a_full_disk_is_named(monkeypatch):
    monkeypatch.setattr(spool, "HELD", 0)
    spooled = Spool(str, ["first"])
    spooled._file.execute("PRAGMA max_page_count = 2")
    with pytest.raises(InputError, match="disk is full"):
        spooled.extend(["long" * 10_000])
