"""A passage's source, as another system names it, set against the name of one of our files."""

from posixpath import basename, normpath, splitext

# A table's or a collection's rows may have come from files of any name.
_PAGES = frozenset((".md", ".mdx", ".rst", ".txt", ".html", ".htm", ".pdf", ".docx", ".odt", ".pptx", ".eml", ".ipynb"))


def path_of(source: str) -> str:
    return normpath(source.replace("\\", "/"))


def is_file(source: str, file: str) -> bool:
    """The other system may have read it from any folder."""
    return bool(file) and f"/{path_of(source)}".endswith(f"/{file}")


def is_other_file(source: str, file: str) -> bool:
    """A URL or an id may be any page's, and a page keeps its name when it is converted to another format."""
    path = path_of(source)
    (stem, ending), (own_stem, own_ending) = splitext(path), splitext(file)
    if ending == own_ending != "":
        return not is_file(path, file) and not is_file(file, path)
    are_pages = "://" not in source and {ending.lower(), own_ending.lower()} <= _PAGES
    return are_pages and {basename(own_stem), basename(file)}.isdisjoint(stem.split("/"))
