"""A passage's source, as another system names it, set against the name of one of our files."""

from posixpath import normpath, splitext


def path_of(source: str) -> str:
    return normpath(source.replace("\\", "/"))


def is_file(source: str, file: str) -> bool:
    """The other system may have read it from any folder."""
    return bool(file) and f"/{path_of(source)}".endswith(f"/{file}")


def is_other_file(source: str, file: str) -> bool:
    """Only a path with the same ending tells. A URL or an id may be any page's."""
    path = path_of(source)
    same_kind = splitext(path)[1] == splitext(file)[1] != ""
    return same_kind and not is_file(path, file) and not is_file(file, path)
