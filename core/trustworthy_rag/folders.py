"""Where the product keeps things, and where its own files are."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The workspace folder."""
    moved = os.environ.get("TRUSTWORTHY_RAG_HOME")
    return Path(moved).expanduser().absolute() if moved else user_data_path("trustworthy-rag", appauthor=False)


def cache_folder() -> Path:
    """What can be deleted at any time. Several workspaces may share one."""
    moved = os.environ.get("TRUSTWORTHY_RAG_CACHE")
    return Path(moved).expanduser().absolute() if moved else home() / "cache"


def app_folder() -> Path:
    """The folder with dashboard/, pages/ and assets/: inside the package when installed, else the checkout."""
    package = Path(__file__).parent
    return package / "app" if (package / "app").is_dir() else package.parents[1]
