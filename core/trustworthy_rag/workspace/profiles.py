"""Profiles, stored by name or kept in a file."""

import json
from collections import Counter
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.limits import read_file
from trustworthy_rag.pipeline.presets import SIGNAL_NAMES
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.database import Database

FILE_FORMAT = 1
BUILT_IN = "default"  # the preset's own
LONGEST_NAME = 80


def profile_file(profile: Profile) -> str:
    return json.dumps({"format_version": FILE_FORMAT, **asdict(profile)}, indent=1) + "\n"


def read_profile(name: str, data: bytes, start: Profile) -> Profile:
    """What the file leaves out is as in `start`."""
    profile = _parsed(name, decode(data).text, start)
    if unknown := profile.signal_weights.keys() - set(SIGNAL_NAMES):
        raise InputError(f"{name} weighs the unknown signal {min(unknown)}: use {', '.join(SIGNAL_NAMES)}.")
    return profile


def _parsed(name: str, text: str, start: Profile) -> Profile:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise InputError(f"{name} sets {repeated[0]} twice: keep one.")
        return dict(pairs)

    try:
        given = dict(json.loads(text, object_pairs_hook=once_each).items())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: mend it, or export it again."
        ) from error
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f'{name} is not a profile: write a JSON object, such as {{"tau": 0.6}}.') from error
    if (version := given.pop("format_version", FILE_FORMAT)) not in (FILE_FORMAT, str(FILE_FORMAT)):
        raise InputError(f"{name} has format {version!r}, and this release reads format {FILE_FORMAT}: upgrade it.")
    known = [item.name for item in fields(Profile)]
    if unknown := given.keys() - set(known):
        raise InputError(f"{name} holds the unknown field {min(unknown)}: use {', '.join(known)}.")
    try:
        profile = replace(start, **given)
        return replace(profile, signal_weights={**start.signal_weights, **profile.signal_weights})
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable() or name.lower() == BUILT_IN:
        raise InputError(f"A profile needs a name of 1 to {LONGEST_NAME} visible characters, other than “{BUILT_IN}”.")
    return name


class Profiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        return [BUILT_IN, *(name for (name,) in self._database.rows("SELECT name FROM profiles ORDER BY name"))]

    def save(self, name: str, profile: Profile) -> str:
        """Returns the name as it is stored."""
        name = checked_name(name)
        self._database.change("INSERT OR REPLACE INTO profiles VALUES (?, ?)", name, profile_file(profile))
        return name

    def delete(self, name: str) -> None:
        self._database.change("DELETE FROM profiles WHERE name = ?", name)

    def find(self, name_or_file: str, built_in: Profile) -> Profile:
        if name_or_file == BUILT_IN:
            return built_in
        if stored := self._database.rows("SELECT body FROM profiles WHERE name = ?", name_or_file):
            return _parsed(name_or_file, stored[0][0], built_in)
        if (file := Path(name_or_file).expanduser()).exists():
            return read_profile(name_or_file, read_file(file), built_in)
        raise InputError(
            f"There is no profile or file called {name_or_file}: use a file, or {' or '.join(self.names())}."
        )
