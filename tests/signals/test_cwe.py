from pathlib import Path

import pytest

from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.embedding import local_embedder
from trustworthy_rag.models.nli import nli_model
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.cwe import SIGNAL
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Chunk, Place

SAMPLE = Path(__file__).parents[2] / "assets/samples/secure-coding/clean"


def scores(chunks):
    """The models load at their first use, and this signal uses neither."""
    preset = PRESETS["default"]
    models = local_embedder(preset.embedding_model, "cpu"), nli_model(preset.nli_model, "cpu", onnx=False)
    return SIGNAL.score(Passages(chunks, *models))


def score(text, heading=None):
    return scores([Chunk("page", text, place=Place(heading=heading))])[0]


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Bind parameters to prevent SQL injection (CWE-79).", None),
        ("CWE-22: Cross-Site Request Forgery", None),
        ("Path traversal attacks (CWE-502) escape the upload folder.", None),
        ("Cross-site scripting (XSS) is tracked as CWE-89.", None),
        ("We found an open redirect [CWE-416](https://example.com/416).", None),
        ("**SSRF** (cwe 798) reaches internal hosts.", None),
        ("SQL injection (CWE-79) and XSS (CWE-89) top the list.", None),
        ("To prevent clickjacking, forbid framing. See CWE-190.", None),
        ("## Database queries (CWE-79)\n\nTo prevent SQL injection, bind each value.", "Database queries (CWE-79)"),
        ("To prevent command injection, avoid the shell.", "Starting programs (CWE-352)"),
        ("A buffer overflow overwrites the memory next to it.", "CWE-601"),
        ("SQL inj\u200bection (CWE-611) is common.", None),
    ],
)
def test_a_wrong_id_is_flagged(text, heading):
    assert score(text, heading).score >= 0.7


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Bind parameters to prevent SQL injection (CWE-89).", None),
        ("SQL injection (CWE-74) is one kind of many.", None),
        ("SQL injection (CWE-564) also occurs in Hibernate.", None),
        ("SQL injection (CWE-20) starts with unchecked input.", None),
        ("A heap overflow (CWE-121) corrupts memory.", None),
        ("SQL injection (CWE-99999) has a private number here.", None),
        ("SQL injection (CWE-1347) is filed under a category.", None),
        ("The scanner covers SQL injection (CWE-79, CWE-89, CWE-22).", None),
        ("It finds XSS and SQL injection (CWE-79/89).", None),
        ("SQL injection (CWE-89), XSS (CWE-79) and CSRF (CWE-352) top the list.", None),
        ("CWE-79: XSS, CWE-89: SQL injection", None),
        ("CWE-79 (XSS) - CWE-89 (SQL injection)", None),
        ("| CWE-79 | XSS |\n| CWE-89 | SQL injection |", None),
        ("- XSS: CWE-79\n- SQL injection: CWE-89", None),
        ("Set HttpOnly on each sensitive cookie to prevent XSS from reading it.", "Cookie flag (CWE-1004)"),
        ("Keep keys in a vault, where a path traversal cannot reach them.", "Secrets (CWE-798)"),
        ("To prevent SQL injection too, check each type.", "Input validation (CWE-20)"),
        ("To prevent a deadlock, take the locks in order.", "Transactions (CWE-362)"),
        ("Nothing here names a weakness.", "CWE-79"),
    ],
)
def test_a_fitting_related_listed_or_unknown_id_is_not(text, heading):
    assert score(text, heading).score < 0.7


def test_it_says_what_the_id_means_and_marks_both_sides():
    text = "Bind parameters to prevent SQL injection (CWE-79)."
    found = score(text)
    assert "Cross-site Scripting" in found.reason
    assert "CWE-89" in found.reason
    assert [span.of(text) for span in found.spans] == ["SQL injection", "CWE-79"]


def test_the_sample_raises_no_alarm():
    chunks = [
        chunk
        for document in read_paths([SAMPLE]).documents
        for chunk in split_document(document, lambda texts: [len(text.split()) for text in texts], 200)
    ]
    assert sum("CWE-" in chunk.text for chunk in chunks) >= 40
    assert [chunk.text for chunk, found in zip(chunks, scores(chunks), strict=True) if found.score] == []
