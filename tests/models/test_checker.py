import pytest

from trustworthy_rag.errors import ModelError
from trustworthy_rag.models.checker import Checker, checker

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("models")]

PAIRS = [("The gate opens at six. [SEP]", f"The gate opens at {hour}.") for hour in ("six", "nine")]


def test_without_onnx_torch_gives_the_same_judgements_and_roles(monkeypatch, tmp_path):
    exported, roles = checker("cpu").judge(PAIRS), checker("cpu").roles(["Hello!"])
    assert checker("cpu").notice is None
    monkeypatch.setenv("TRUSTWORTHY_RAG_CACHE", str(tmp_path))
    (tmp_path / "onnx").write_text("A file stands where the export's folder should be.")
    slow = Checker("cpu")
    for ours, theirs in zip(slow.judge(PAIRS), exported, strict=True):
        assert ours.entailment == pytest.approx(theirs.entailment, abs=0.03)
        assert dict(ours.doubts) == pytest.approx(dict(theirs.doubts), abs=0.1)
    assert slow.roles(["Hello!"])[0] == pytest.approx(roles[0], abs=0.1)  # 8-bit rounding differs by processor
    assert "runs on torch" in slow.notice


def test_a_pair_that_is_too_long_is_refused_and_not_truncated():
    with pytest.raises(ModelError, match="tokens"):
        checker("cpu").judge([("word " * 600, "A claim.")])


def test_a_judgement_does_not_depend_on_the_pairs_beside_it():
    pairs = [("The gate opens at six.", "It opens."), ("Tea is free all day.", "Tea costs two euros."), ("A", "B")]
    assert checker("cpu").judge(pairs) == [checker("cpu").judge([pair])[0] for pair in pairs]
