import os
import subprocess
import sys

import numpy as np
import pytest

from support.servers import free_port
from trustworthy_rag.errors import ModelError
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models.embedding import RemoteEmbedder, local_embedder
from trustworthy_rag.models.server import Server
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.retriever import Retriever, split_documents
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.workspace.workspace import Workspace

MODEL = PRESETS["default"].embedding_model


def letter_counts(body):
    rows = [{"index": at, "embedding": [text.count(one) for one in "xyz"]} for at, text in enumerate(body["input"])]
    return {"data": rows[::-1]}


def test_an_endpoint_retrieves_and_k_may_exceed_the_index(server):
    server.reply = letter_counts
    chunks = [Chunk(text, text) for text in ("xxxx", "zz", "zzx")]
    hits = Retriever(chunks, RemoteEmbedder(Server(server.url), "snowflake-arctic-embed2")).search("zzzzzzzzzz", 10)
    assert [hit.chunk.text for hit in hits] == ["zz", "zzx", "xxxx"]
    assert [body["input"] for _, _, body in server.requests] == [["xxxx", "zz", "zzx"], ["query: zzzzzzzzzz"]]


def test_requests_stay_small_and_hold_no_empty_string(server):
    server.reply = letter_counts
    assert len(RemoteEmbedder(Server(server.url), "m").embed(["", *["x"] * 2100])) == 2101
    assert all(len(body["input"]) <= 2048 and all(body["input"]) for _, _, body in server.requests)


@pytest.mark.parametrize(("most", "refused"), [(32, [64]), (5, [64, 32, 16, 8]), (1, [64, 32, 16, 8, 4, 2])])
def test_a_413_halves_the_batch_for_good_and_keeps_the_order(server, most, refused):
    server.reply = lambda body: letter_counts(body) if len(body["input"]) <= most else (413, {})
    texts = list("xyzzy" * 27)
    vectors = RemoteEmbedder(Server(server.url), "m").embed(texts)
    assert ["xyz"[at] for at in np.argmax(vectors, axis=1)] == texts
    assert [size for _, _, body in server.requests if (size := len(body["input"])) > most] == refused


def test_a_413_for_one_text_is_an_error(server):
    server.reply = lambda body: (413, {"message": "Too many tokens"})
    with pytest.raises(ModelError, match=r"too large.*Too many tokens"):
        RemoteEmbedder(Server(server.url), "m").embed(["x", "y", "z"])


@pytest.mark.parametrize("reply", [{"data": []}, {"data": [{"index": 0, "embedding": None}]}, "<html>Sign in</html>"])
def test_a_garbled_reply_names_the_server(server, reply):
    server.reply = lambda body: reply
    with pytest.raises(ModelError, match=server.url):
        RemoteEmbedder(Server(server.url), "m").embed(["x"])


def test_vectors_are_kept_by_content_and_never_mixed_across_models(server):
    server.reply = letter_counts
    for model, texts in (("one", ["x", "y"]), ("one", ["y", "z"]), ("two", ["x"])):
        vectors = Workspace().cache().embedder(RemoteEmbedder(Server(server.url), model)).embed(texts)
        assert ["xyz"[at] for at in np.argmax(vectors, axis=1)] == texts
    sent = [(body["model"], body["input"]) for _, _, body in server.requests]
    assert sent == [("one", ["x", "y"]), ("one", ["z"]), ("two", ["x"])]


@pytest.mark.slow
def test_chunks_fit_the_model_so_that_the_end_of_a_long_page_is_found():
    embedder = local_embedder(MODEL, "auto")
    page = Document("page", "Ünïcödé-heavy filler fills the shelves. " * 120 + "The zebra sleeps in the garage.")
    chunks = split_documents(Reading((page,)), embedder)
    assert max(embedder.count_tokens([chunk.text for chunk in chunks])) <= embedder.max_tokens
    assert "zebra" in Retriever(chunks, embedder).search("Where does the zebra sleep?", 1)[0].chunk.text


@pytest.mark.slow
def test_a_download_shows_its_size_and_is_then_found_offline(tmp_path):
    script = (
        "from trustworthy_rag import progress; from trustworthy_rag.models.download import model_folder\n"
        f"with progress.listening(print): print((model_folder({MODEL!r}) / 'model.safetensors').exists())"
    )

    def run(**more):
        env = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")} | more
        return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)

    dead = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    assert "could not be downloaded" in run(**dead).stderr
    assert "91 of 91 MB" in run().stdout
    assert run(**dead).stdout == "True\n"
    next(tmp_path.glob("hub/*/snapshots/*/1_Pooling/config.json")).resolve().unlink()
    assert "could not be downloaded" in run(HF_HUB_OFFLINE="1").stderr


@pytest.mark.slow
def test_the_onnx_vectors_are_close_to_torchs_and_the_same_in_any_batch(models):
    texts = ["Refunds take five working days.", "Rotate the signing key every 90 days, and log each use. " * 9, ""]
    fast = local_embedder(MODEL, "cpu", onnx=True)
    together = fast.embed(texts)
    assert (together * local_embedder(MODEL, "cpu").embed(texts)).sum(axis=1).min() > 0.99
    fast.forget()
    assert (fast.notice, fast.embed(texts[:1]).tolist()) == (None, together[:1].tolist())
