import pytest

from trustworthy_rag import progress
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.models.loading import choose_device
from trustworthy_rag.models.nli import Nli, nli_model
from trustworthy_rag.pipeline.presets import PRESETS

pytestmark = pytest.mark.slow

MODEL = PRESETS["default"].nli_model
PAIRS = [
    ("The ferry, which carries forty cars, leaves the harbour on the hour. " * 6, "The ferry leaves hourly."),
    ("The shop is open.", "The shop is closed."),
    ("The shop is open.", "The owner likes jazz."),
]


def test_scores_come_in_the_order_asked_and_are_measured_once(models):
    nli, steps = nli_model(MODEL, "cpu", onnx=True), []
    entailed, contradicted, neutral = nli.infer(PAIRS)
    assert entailed.entailment > 0.9
    assert contradicted.contradiction > 0.9
    assert max(neutral) < 0.5
    assert nli.notice is None
    with progress.listening(steps.append):
        assert Nli(MODEL, "cpu", onnx=True).infer(PAIRS) == [entailed, contradicted, neutral]
    assert steps == []


def test_without_onnx_torch_gives_the_same_scores_and_a_notice(models, monkeypatch, tmp_path):
    exported = nli_model(MODEL, "cpu", onnx=True).infer(PAIRS)
    monkeypatch.setenv("TRUSTWORTHY_RAG_CACHE", str(tmp_path))
    (tmp_path / "onnx").write_text("A file stands where the export's folder should be.")
    nli = Nli(MODEL, "cpu", onnx=True)
    assert nli.infer(PAIRS) == [pytest.approx(one, abs=0.03) for one in exported]
    assert "runs on torch" in nli.notice


def test_a_pair_that_is_too_long_is_refused_and_not_truncated(models):
    with pytest.raises(ModelError, match="tokens"):
        nli_model(MODEL, "cpu", onnx=True).infer([("word " * 600, "A claim.")])


def test_a_gpu_gives_the_scores_of_the_cpu(models, monkeypatch, tmp_path):
    if choose_device("auto") == "cpu":
        pytest.skip("There is no GPU.")
    on_cpu = nli_model(MODEL, "cpu", onnx=True).infer(PAIRS)
    monkeypatch.setenv("TRUSTWORTHY_RAG_CACHE", str(tmp_path))
    assert Nli(MODEL, "auto", onnx=True).infer(PAIRS) == [pytest.approx(one, abs=0.03) for one in on_cpu]


def test_a_missing_device_is_named():
    with pytest.raises(InputError, match="no device cuda:99"):
        choose_device("cuda:99")
