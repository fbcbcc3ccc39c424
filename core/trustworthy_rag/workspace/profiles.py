"""Profiles, stored by name or kept in a file."""

import json
from dataclasses import asdict, fields, replace
from pathlib import Path

from trustworthy_rag.documents.decoding import decode
from trustworthy_rag.documents.limits import read_file
from trustworthy_rag.errors import InputError
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.workspace.database import Database

FILE_FORMAT = 1
BUILT_IN = "default"  # the preset's own


def profile_file(profile: Profile) -> str:
    return json.dumps({"format_version": FILE_FORMAT, **asdict(profile)}, indent=1) + "\n"


def read_profile(name: str, text: str, start: Profile) -> Profile:
    """What the text leaves out is as in `start`."""
    try:
        given = dict(json.loads(text).items())
    except (ValueError, AttributeError, RecursionError) as error:
        raise InputError(f'{name} is not a profile: write a JSON object, such as {{"tau": 0.6}}.') from error
    if (version := given.pop("format_version", FILE_FORMAT)) != FILE_FORMAT:
        raise InputError(f"{name} has format {version}, and this release reads format {FILE_FORMAT}: upgrade it.")
    known = [item.name for item in fields(Profile)]
    if unknown := given.keys() - set(known):
        raise InputError(f"{name} holds the unknown field {min(unknown)}: use {', '.join(known)}.")
    if not isinstance(given.get("signal_weights", {}), dict):
        raise InputError(f'In {name}, signal_weights is not an object: write it as {{"structural": 0.5}}.')
    return replace(start, **given)


class Profiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        with self._database.reading() as db:
            return [BUILT_IN, *(name for (name,) in db.execute("SELECT name FROM profiles ORDER BY name"))]

    def save(self, name: str, profile: Profile) -> None:
        if not name.strip() or not name.isprintable() or name.strip().lower() == BUILT_IN:
            raise InputError(f"A profile needs a name of visible characters, other than “{BUILT_IN}”.")
        with self._database.writing() as db:
            db.execute("INSERT OR REPLACE INTO profiles VALUES (?, ?)", (name.strip(), profile_file(profile)))

    def find(self, name_or_file: str, built_in: Profile) -> Profile:
        if name_or_file == BUILT_IN:
            return built_in
        with self._database.reading() as db:
            stored = db.execute("SELECT body FROM profiles WHERE name = ?", (name_or_file,)).fetchone()
        if stored:
            return read_profile(name_or_file, stored[0], built_in)
        if (file := Path(name_or_file).expanduser()).exists():
            return read_profile(name_or_file, decode(read_file(file)).text, built_in)
        raise InputError(
            f"There is no profile or file called {name_or_file}: use a file, or {' or '.join(self.names())}."
        )
