import json
import os
from types import SimpleNamespace

import pytest
from hypothesis import settings

from support import postgres
from support.servers import MockServer
from trustworthy_rag.cli.main import main

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

SETTING_PREFIXES = ("LLM_", "FARMI_", "EMBEDDING_", "OPENAI_", "PG", "TRUSTWORTHY_RAG_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test gets an empty workspace and working folder, and none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith(SETTING_PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRUSTWORTHY_RAG_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def model_cache(request):
    """Keeps the ONNX export from one test run to the next. NLI scores are measured afresh in each."""
    folder = request.config.cache.mkdir("models")
    (folder / "nli.sqlite").unlink(missing_ok=True)
    return folder


@pytest.fixture
def models(home, model_cache, monkeypatch):
    """For a test that runs models: it shares the ONNX export and the scored pairs with the others."""
    monkeypatch.setenv("TRUSTWORTHY_RAG_CACHE", str(model_cache))


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock
        mock.shutdown()


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture(scope="session")
def database():
    with postgres.serving() as served:
        yield served
