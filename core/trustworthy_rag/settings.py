"""Settings come from flags, then the environment and .env, then config.yaml."""

import io
import os
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import yaml
from dotenv import dotenv_values
from pydantic import ValidationError, create_model
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from trustworthy_rag.errors import InputError
from trustworthy_rag.folders import home
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.models.server import Server, checked_url
from trustworthy_rag.text.decoding import decode

PRESET_NAMES = ("default", "multilingual", "paper")  # the presets themselves take a second to import
GENERATORS = ("auto", "extractive", "local", "server")
MOST_K = 50
MOST_TOKENS = 1_000_000
MOST_SECONDS = 3600
FEWEST_AUDITS, MOST_AUDITS = 2, 1_000_000  # the one before the latest tells what is new
FARMI_MODEL = "llama3.3:70b"
DASHBOARD_FLAGS = "TRUSTWORTHY_RAG_DASHBOARD_FLAGS"  # the variable in which the command hands its flags to the pages

_saving = threading.Lock()  # each tab is a thread


@dataclass(frozen=True)
class Key:
    """An API key, and the only URL that it is ever sent to."""

    url: str
    secret: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`Settings(k=3)` ignores the environment and the files. `Settings.load(k=3)` reads them."""

    preset: str = "default"
    profile: str = "default"  # a stored profile's name, or a file
    k: int = 5
    guard: bool = True  # withhold flagged chunks from the generator
    device: str = "auto"
    generator: str = "auto"  # the server where one is set, else extractive; under paper, local
    llm_base_url: str | None = None
    llm_model: str | None = None
    llm_timeout: float = 60.0
    llm_max_tokens: int = 2048
    embedding_model: str | None = None  # the preset's, unless set
    embedding_base_url: str | None = None
    keep_audits: int = 5  # of each knowledge base, the latest that stay whole
    llm_key: Key | str | None = field(default=None, repr=False)  # a string is bound to the URL given with it
    embedding_key: Key | str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, choices in (("preset", PRESET_NAMES), ("generator", GENERATORS)):
            if getattr(self, name) not in choices:
                raise InputError(f"There is no {name} called {getattr(self, name)}: use {' or '.join(choices)}.")
        for name, kind, most in (
            ("k", int, MOST_K),
            ("llm_max_tokens", int, MOST_TOKENS),
            ("llm_timeout", int | float, MOST_SECONDS),
        ):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, kind) or not 0 < value <= most:
                whole = "a whole" if kind is int else "a"
                raise InputError(f"The setting {name} is {value}: give {whole} number above 0, and at most {most:,}.")
        if type(self.keep_audits) is not int or not FEWEST_AUDITS <= self.keep_audits <= MOST_AUDITS:
            raise InputError(
                f"The setting keep_audits is {self.keep_audits}: give a whole number from {FEWEST_AUDITS} to "
                f"{MOST_AUDITS:,}."
            )
        if not isinstance(self.guard, bool):
            raise InputError(f"The setting guard is {self.guard}: give true or false.")
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(f"There is no device called {self.device}: use auto, cpu, cuda, cuda:N or mps.")
        for job in ("llm", "embedding"):
            if url := getattr(self, f"{job}_base_url"):
                object.__setattr__(self, f"{job}_base_url", checked_url(url))
            if isinstance(key := getattr(self, f"{job}_key"), str):
                object.__setattr__(self, f"{job}_key", Key(url, key) if url and key else None)

    @classmethod
    def load(cls, config: str | os.PathLike[str] | None = None, **overrides: Any) -> Self:
        """`overrides` win. `config` is read in place of the workspace's config.yaml."""
        if unknown := overrides.keys() - {item.name for item in fields(cls)}:
            raise InputError(f"There is no setting called {min(unknown)}: use one of {', '.join(NAMES)}.")
        file = Path(config) if config else config_file()
        stored = read_config(file) if config or file.exists() else {}
        loaded = cls(**(layered(stored) | overrides))
        at_farmi = loaded.llm_base_url == environment().get("FARMI_API_URL", "").rstrip("/") != ""
        return replace(loaded, llm_model=FARMI_MODEL) if at_farmi and not loaded.llm_model else loaded

    @property
    def chosen_generator(self) -> str:
        if self.generator != "auto":
            return self.generator
        # A model with no URL is a server set up by half. Answering locally would hide that.
        if self.llm_base_url or self.llm_model:
            return "server"
        return "local" if self.preset == "paper" else "extractive"

    def llm_server(self) -> Server:
        if not self.llm_base_url:
            raise InputError("No server is set: set LLM_BASE_URL and LLM_MODEL, or choose another generator.")
        return self._server(self.llm_base_url, self.llm_key)

    def served_model(self) -> str:
        self.llm_server()
        if not self.llm_model:
            raise InputError("A server is set, but no model: set LLM_MODEL, or choose one on the Settings page.")
        return self.llm_model

    def embedding_server(self) -> Server | None:
        url = self.embedding_base_url
        return self._server(url, self.embedding_key, self.llm_key) if url else None

    def _server(self, url: str, *keys: Key | str | None) -> Server:
        secrets = (key.secret for key in keys if isinstance(key, Key) and checked_url(key.url) == url)
        return Server(url, next(secrets, None), self.llm_timeout)


NAMES = tuple(item.name for item in fields(Settings) if not item.name.endswith("_key"))


def variable(name: str) -> str:
    """The environment variable of a setting."""
    return name.upper() if name.startswith(("llm_", "embedding_")) else f"TRUSTWORTHY_RAG_{name.upper()}"


def environment() -> dict[str, str]:
    """The variables that are not blank, over those of the working folder's .env.

    pydantic-settings would expand ${NAME} in that file, so a checkout's .env could put any secret into a URL.
    """
    dotenv = Path(".env")
    text = decode(read_file(dotenv)).text if dotenv.is_file() else ""
    filed = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value.strip() for name, value in (filed | dict(os.environ)).items() if value and value.strip()}


class _Layers(BaseSettings):
    model_config = SettingsConfigDict(alias_generator=variable, case_sensitive=True, str_strip_whitespace=True)

    @classmethod
    def settings_customise_sources(
        cls, settings_cls: type[BaseSettings], init_settings: Any, *_: Any, **__: Any
    ) -> Any:
        variables = EnvSettingsSource(settings_cls)
        variables.env_vars = environment()
        return variables, init_settings


_TYPES: dict[str, Any] = {item.name: (item.type, item.default) for item in fields(Settings) if item.name in NAMES}
_Typed = create_model("Settings", __base__=_Layers, **_TYPES)


def layered(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the environment gives, over the stored ones."""
    try:
        found = _Typed(**{variable(name): str(value) for name, value in stored.items()}).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        name = next(name for name in NAMES if variable(name) == first["loc"][0])
        wanted = {int: "a whole number", float: "a number", bool: "true or false"}[_TYPES[name][0]]
        raise InputError(f"The setting {name} is {first['input']}: give {wanted}.") from None
    names = {name: found[name].lower() for name in ("preset", "generator", "device") if name in found}
    return found | names | _keys(environment())


def _keys(given: Mapping[str, str]) -> dict[str, Any]:
    """A key found here is bound to the URL found here, so that a URL from anywhere else never receives it."""
    found: dict[str, Any] = {}
    # The FARMI names stand in for the LLM ones. Where both URLs are set, each key belongs to its own.
    url, secret = given.get("LLM_BASE_URL"), given.get("LLM_API_KEY")
    if not url:
        url, secret = given.get("FARMI_API_URL"), given.get("FARMI_API_KEY", secret)
    elif "FARMI_API_URL" not in given:
        secret = secret or given.get("FARMI_API_KEY")
    if url:
        found |= {"llm_base_url": url, "llm_key": Key(url, secret) if secret else None}
    if "EMBEDDING_BASE_URL" in given and "EMBEDDING_API_KEY" in given:
        found["embedding_key"] = Key(given["EMBEDDING_BASE_URL"], given["EMBEDDING_API_KEY"])
    return found


def config_file() -> Path:
    return home() / "config.yaml"


def read_config(file: Path) -> dict[str, Any]:
    try:
        stored = yaml.safe_load(decode(read_file(file)).text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{file} is not valid YAML{f' near line {mark.line + 1}' if mark else ''}: mend it.") from None
    if not isinstance(stored, dict):
        raise InputError(f"{file} does not hold settings: write lines such as “k: 5”.")
    named = {str(name).strip().lower().replace("-", "_"): value for name, value in stored.items()}
    for name in named.keys() - set(NAMES):
        if name.endswith("key"):
            raise InputError(
                f"{file} holds {name}, but keys are never read from it: move it to the environment or .env."
            )
        raise InputError(f"{file} holds the unknown setting {name}: use one of {', '.join(NAMES)}.")
    return {name: value for name, value in named.items() if value not in (None, "")}


def save_config(changes: Mapping[str, object], file: Path) -> None:
    """Writes the changed settings, keys left out, over those that the file holds."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with _saving:
            kept = (read_config(file) if file.exists() else {}) | dict(changes)
            draft = file.with_suffix(f".{os.getpid()}.draft")
            text = yaml.safe_dump({name: kept[name] for name in NAMES if kept.get(name) is not None})
            draft.write_text(text, "utf-8")
            draft.replace(file)
    except OSError as error:
        raise InputError(f"{file} cannot be written ({error.strerror}): check its permissions.") from error
