"""Files that a reading leaves unopened."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(frozen=True)
class Exclusions:
    patterns: tuple[str, ...] = ()  # of files' names, in any letter case
    outputs: frozenset[Path] = frozenset()  # what this run will overwrite, resolved

    def matches(self, name: str) -> bool:
        """A folder's name ends in "/", and matches only if everything in it would."""
        patterns = (one for one in self.patterns if one.endswith("*") or not name.endswith("/"))
        return any(fnmatchcase(name.lower(), one.lower()) for one in patterns)


NOTHING = Exclusions()
