"""What a file's name says about how it is read. One that names no format is tried as plain text."""

import mimetypes
import re
from pathlib import PurePosixPath

from trustworthy_rag.ingest.formats.registry import CONVERTED, SAVE_AS, SUFFIXES, TARS

_MEDIA = frozenset(  # by Python's own table, so that every computer agrees
    suffix
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items()
    if kind.startswith(("image/", "audio/", "video/", "font/", "application/octet-stream"))
)
_SECRET = re.compile(
    r".*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keytab|tfstate|tfvars)(?:[.~].*)?|id_(?:rsa|dsa|ecdsa|ed25519).*"
    r"|(?:env|credentials|secrets?|kubeconfig|htpasswd|netrc|pgpass|shadow)(?:[.~].*)?"
)
_GENERATED = re.compile(
    r".*(?:\.lock|\.lockb|\.lockfile|[.-]lock\.(?:ya?ml|hcl)|\.min\.js|\.(?:css|js)\.map|\.sarif)"
    r"|go\.sum|package-lock\.json|npm-shrinkwrap\.json"
)
_CODE = re.compile(
    r"(?:.*/)?(?:dockerfile|makefile|jenkinsfile|gemfile)"
    r"|.*\.(?:py|pyi|[cm]?js|jsx|tsx?|vue|java|kts?|scala|gradle|go|rs|[ch](?:pp)?|cc|cs|swift|rb|php|pl|lua|r|jl|sql"
    r"|(?:ba|z)?sh|ps1|bat|cmake|mk|proto|tf|hcl|nix|scss|less|toml|ya?ml|ini|cfg|conf|properties)"
)
_IF_A_DOCUMENT = "If it is a document, add .txt to its name."


def source_name(name: str) -> str:
    """Sphinx publishes the source of a page with .txt added to its name."""
    return re.sub(r"(?i)(?<=[^/])(\.md|\.rst)\.txt$", r"\1", name)


def suffix_of(name: str) -> str:
    name = source_name(name.strip().lower())
    return ".tar.gz" if name.endswith(".tar.gz") else PurePosixPath(name).suffix


def is_archive(name: str) -> bool:
    return suffix_of(name) in (".zip", *TARS)


def is_code(file: str) -> bool:
    """Source code, or a program's settings."""
    return bool(_CODE.fullmatch(file.lower()))


def as_written(file: str) -> bool:
    """Whether a document's text is the file's own, with no conversion. A row's never is, whatever its file's name."""
    return bool(file) and suffix_of(re.sub(r" \(\d+\)$", "", file)) not in CONVERTED


def is_opened(name: str) -> bool:
    """As a document, or as a page's stylesheet."""
    return suffix_of(name) == ".css" or not why_unopened(name)


def why_unopened(name: str) -> str | None:
    """`name` starts inside the folder or the archive that is read."""
    suffix, parts = suffix_of(name), name.lower().split("/")
    if _GENERATED.fullmatch(parts[-1]):
        return f"Lock files and other generated files are not read. {_IF_A_DOCUMENT}"
    if suffix in SUFFIXES:
        return None
    if suffix in SAVE_AS or suffix in _MEDIA:
        mend = SAVE_AS.get(suffix, "If it holds text, save it as TXT, Markdown, HTML, PDF or DOCX.")
        return f"{suffix} files are not read. {mend}"
    if _SECRET.fullmatch(parts[-1]):
        return f"It is named like a file of keys or passwords, so it is not read. {_IF_A_DOCUMENT}"
    if any(part.startswith(".") for part in parts):
        return f"Hidden files of no known format are not read, since they often hold secrets. {_IF_A_DOCUMENT}"
    return None
