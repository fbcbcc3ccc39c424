from dataclasses import replace
from pathlib import Path

import pytest

from trustworthy_rag import Settings, TrustworthyRagError
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.settings import PRESET_NAMES, Key, config_file, save_config

A, B = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_the_config(monkeypatch):
    save_config({"k": 2}, config_file())
    assert Settings.load().k == 2
    Path(".env").write_text("TRUSTWORTHY_RAG_K=3\r\n", encoding="utf-16")
    assert Settings.load().k == 3
    monkeypatch.setenv("TRUSTWORTHY_RAG_K", "4")
    assert (Settings.load().k, Settings.load(k=7).k) == (4, 7)


@pytest.mark.parametrize(
    ("environment", "url", "key"),
    [
        ({"LLM_BASE_URL": f"{A}/", "LLM_API_KEY": "one"}, A, "one"),
        ({"FARMI_API_URL": A, "FARMI_API_KEY": "two"}, A, "two"),
        ({"LLM_BASE_URL": A, "FARMI_API_KEY": "two"}, A, "two"),
        ({"LLM_BASE_URL": A, "FARMI_API_URL": B, "FARMI_API_KEY": "two"}, A, None),
    ],
)
def test_the_server_and_its_key(monkeypatch, environment, url, key):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    server = Settings.load().llm_server()
    assert (server.url, server.key) == (url, key)


def test_a_key_from_the_environment_goes_to_no_other_url(monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "secret")
    save_config({"llm_base_url": B}, config_file())
    assert Settings.load().llm_server().key is None
    monkeypatch.setenv("LLM_BASE_URL", A)
    elsewhere = Settings.load(llm_base_url=B, embedding_base_url=B)
    assert (elsewhere.llm_server().key, elsewhere.embedding_server().key) == (None, None)
    assert "secret" not in repr(Settings.load()) + repr(Settings.load().llm_server())


def test_a_key_is_never_saved():
    save_config({"llm_base_url": A, "llm_key": Key(A, "secret")}, config_file())
    assert config_file().read_text() == f"llm_base_url: {A}\n"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("k: many", "whole number"),
        ("k: 0", "above 0"),
        ("preset: best", "no preset called best"),
        ("kay: 3", "unknown setting kay"),
        ("llm_api_key: secret", "keys are never read"),
        ("llm_base_url: http://me:secret@127.0.0.1/v1", "cannot hold a user name"),
        ("llm_base_url: localhost:11434", "starts with http"),
        ("k: [secret", "not valid YAML"),
        ("- k", "does not hold settings"),
        ("keep_audits: 1", "a whole number from 2"),
    ],
)
def test_a_bad_config_names_the_cause_and_quotes_no_key(text, told):
    Path("mine.yaml").write_text(text)
    with pytest.raises(TrustworthyRagError, match=told) as caught:
        Settings.load("mine.yaml")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(("half", "told"), [({"llm_model": "m"}, "LLM_BASE_URL"), ({"llm_base_url": A}, "LLM_MODEL")])
def test_a_server_set_up_by_half_is_not_replaced_in_silence(half, told):
    with pytest.raises(TrustworthyRagError, match=told):
        _ = Engine(Settings(**half)).generator


def test_the_settings_name_every_preset():
    assert tuple(PRESETS) == PRESET_NAMES


def test_a_key_given_in_code_goes_only_to_the_url_given_with_it():
    settings = Settings(llm_base_url="http://localhost:1/v1", llm_key="sk-mine")
    assert (settings.llm_server().key, "sk-mine" in repr(settings)) == ("sk-mine", False)
    assert replace(settings, llm_base_url="http://localhost:2/v1").llm_server().key is None


def test_farmi_alone_has_a_default_model_which_any_chosen_one_outranks(monkeypatch):
    monkeypatch.setenv("FARMI_API_URL", f"{A}/")
    monkeypatch.setenv("FARMI_API_KEY", "two")
    assert Engine(Settings.load()).generator.name == f"llama3.3:70b at {A}"
    assert (Settings.load(llm_base_url=B).llm_model, Settings.load(llm_base_url=None).llm_model) == (None, None)
    save_config({"llm_model": "saved"}, config_file())
    assert Settings.load().llm_model == "saved"


def test_the_constructor_ignores_the_environment_and_dotenv_expands_nothing(monkeypatch):
    monkeypatch.setenv("TRUSTWORTHY_RAG_GUARD", "OFF")
    monkeypatch.setenv("TRUSTWORTHY_RAG_PRESET", " Paper")
    monkeypatch.setenv("SECRET", "s3cret")
    Path(".env").write_text("LLM_MODEL=${SECRET}\n")
    loaded = Settings.load()
    assert (loaded.guard, loaded.preset, loaded.llm_model) == (False, "paper", "${SECRET}")
    assert Settings(k=3) == replace(loaded, k=3, guard=True, preset="default", llm_model=None)
