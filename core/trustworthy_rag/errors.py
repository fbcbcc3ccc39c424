"""The errors a user can act on. Each message names the cause and the mend."""

import sys


class TrustworthyRagError(Exception):
    """Something went wrong that the user can mend."""


class InputError(TrustworthyRagError):
    """A file, a setting or an argument cannot be used."""


class ModelError(TrustworthyRagError):
    """A model could not be downloaded, loaded or reached, or its reply cannot be used."""


def needs_extra(feature: str, extra: str) -> str:
    """Names this interpreter, since run.py's environment is never activated."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'{feature} needs the {extra} extra. Install it with: {python} -m pip install "trustworthy-rag[{extra}]"'


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
