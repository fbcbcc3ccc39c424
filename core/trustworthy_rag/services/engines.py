"""Starting the engine that the other services run."""

from collections.abc import Sequence

from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import indexes
from trustworthy_rag.services.memos import forget
from trustworthy_rag.settings import Settings
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.workspace.workspace import Workspace


def new_engine(settings: Settings, workspace: Workspace | None, signals: Sequence[Signal] = ()) -> Engine:
    """It reuses the scores that audits have stored. Checking an answer adds none."""
    return Engine(settings, signals, workspace.cache(keeps=False) if workspace else None)


def clear_cache(workspace: Workspace) -> None:
    indexes.clear()
    workspace.cache().clear()
    forget(workspace)
