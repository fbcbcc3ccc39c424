"""Finding, saving and deleting profiles."""

from trustworthy_rag.errors import InputError
from trustworthy_rag.tuning.labelled import default_profile
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.profiles import BUILT_IN, checked_name, profile_file, read_profile
from trustworthy_rag.workspace.workspace import Workspace

__all__ = ["BUILT_IN", "checked_name", "delete", "find", "profile_file", "read_profile", "save", "stored_as"]


def find(name_or_file: str, preset: str, workspace: Workspace) -> Profile:
    """What it leaves out is as in the preset's own."""
    return workspace.profiles.find(name_or_file, default_profile(preset))


def save(name: str, profile: Profile, workspace: Workspace, *, replace: bool = True) -> str:
    """Returns the name as it is stored."""
    if not replace and stored_as(name, workspace):
        raise InputError(f"There is already a profile called {name}: delete it, or choose another name.")
    return workspace.profiles.save(name, profile)


def stored_as(name: str, workspace: Workspace) -> str | None:
    """The saved profile that has this name, in any letter case."""
    saved = (one for one in workspace.profiles.names() if one != BUILT_IN)
    return next((one for one in saved if one.casefold() == name.strip().casefold()), None)


def delete(name: str, workspace: Workspace) -> None:
    workspace.profiles.delete(name)
