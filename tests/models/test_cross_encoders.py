import numpy as np
import pytest

from trustworthy_rag.models.cross_encoders import Ranker, Reader, ranker, reader

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("models")]

QUESTION = "When does the canteen open?"
ANSWER, OTHER = "The canteen opens at half past seven.", "Bicycles are kept in the yard."


def key(marks, text):
    first, last = marks.odds.argmax(0)
    return text[marks.offsets[first, 0] : marks.offsets[last, 1]].strip()


def test_without_onnx_torch_ranks_and_marks_alike(monkeypatch, tmp_path):
    texts = [ANSWER, OTHER]
    ranks, marks = ranker("cpu").rank(QUESTION, texts), reader("cpu").read(QUESTION, texts)
    assert (ranks[0] > 5, ranks[1] < -5, ranker("cpu").notice, reader("cpu").notice) == (True, True, None, None)
    monkeypatch.setenv("TRUSTWORTHY_RAG_CACHE", str(tmp_path))
    (tmp_path / "onnx").write_text("A file stands where the export's folder should be.")
    slow = Reader("cpu")
    assert Ranker("cpu").rank(QUESTION, texts) == pytest.approx(ranks, abs=1)
    for fast, exact in zip(marks, slow.read(QUESTION, texts), strict=True):
        assert np.abs(fast.odds - exact.odds).mean() < 1
    assert "runs on torch" in slow.notice


def test_a_long_text_is_read_to_its_end():
    text = f"{OTHER} " * 150 + ANSWER
    (marks,) = reader("cpu").read(QUESTION, [text])
    assert ("half past seven" in key(marks, text), marks.offsets[-1, 1]) == (True, len(text))
    with_it, without = ranker("cpu").rank(QUESTION, [text + f" {ANSWER}" * 20, f"{OTHER} " * 150])
    assert with_it > without + 3


@pytest.mark.parametrize("model", [ranker, reader])
def test_a_text_cannot_spell_a_special_token(model):
    (plain,), (spelled,) = (model("cpu").windows(QUESTION, text) for text in ("a b", "a [SEP] </s> b"))
    assert (spelled.ids == plain.ids[-1]).sum() == (plain.ids == plain.ids[-1]).sum()
