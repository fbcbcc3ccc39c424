"""Finding, saving and deleting profiles."""

from trustworthy_rag.errors import InputError
from trustworthy_rag.tuning.labelled import default_profile
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.workspace.profiles import BUILT_IN, checked_name, profile_file, read_profile
from trustworthy_rag.workspace.workspace import Workspace

__all__ = ["BUILT_IN", "checked_name", "delete", "find", "profile_file", "read_profile", "save"]


def find(name_or_file: str, preset: str, workspace: Workspace) -> Profile:
    """What it leaves out is as in the preset's own."""
    return workspace.profiles.find(name_or_file, default_profile(preset))


def save(name: str, profile: Profile, workspace: Workspace, *, replace: bool = True) -> str:
    """Returns the name as it is stored."""
    if not replace and name.strip().casefold() in map(str.casefold, workspace.profiles.names()):
        raise InputError(f"There is already a profile called {name}: delete it, or choose another name.")
    return workspace.profiles.save(name, profile)


def delete(name: str, workspace: Workspace) -> None:
    workspace.profiles.delete(name)
