"""Sets up Trustworthy RAG in .venv, then runs it.

    python run.py              open the dashboard
    python run.py test ...     install the test packages too, and run the tests; further arguments go to pytest
    python run.py ...          any other arguments go to the command line

Written in syntax that every Python can parse, so that one that is too old can say so.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    found = sys.version.split()[0]
    sys.stderr.write("Trustworthy RAG needs Python 3.11 or later, and this is " + found + ": ")
    sys.stderr.write("install a newer one from https://www.python.org/downloads/ and run this again with it.\n")
    sys.exit(2)

import hashlib
import os
import platform
import subprocess
import sysconfig
from pathlib import Path

root = Path(__file__).resolve().parent
venv = root / ".venv"
python = str(venv / "Scripts" / "python.exe" if os.name == "nt" else venv / "bin" / "python")
testing = sys.argv[1:2] == ["test"]
pins = ["requirements.txt", "tests/requirements.txt"] if testing else ["requirements.txt"]
recipe = os.fsencode(root) + (root / "pyproject.toml").read_bytes()
wanted = {hashlib.sha256(recipe + (root / name).read_bytes()).hexdigest() for name in pins}
stamp = venv / "installed.sha256"


def without_wheels() -> str:
    """Why the pinned torch, faiss and onnxruntime cannot be installed here, or nothing."""
    if sys.version_info >= (3, 15):
        return "Python 3.15 or later: run this with Python 3.11 to 3.14"
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return "an Intel Mac, or an Intel build of Python: use an Arm build on Apple silicon, or Linux in a container"
    if sys.platform == "darwin" and int(platform.mac_ver()[0].split(".")[0]) < 15:
        return "macOS before version 15: update it, or use Linux in a container"
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        return "an Arm or 32-bit build of Python on Windows: run this with an x64 build, or in WSL"
    return ""


if not (Path(python).exists() and stamp.exists() and wanted <= set(stamp.read_text().split())):
    if without_wheels():
        sys.stderr.write(
            "Error: the libraries that Trustworthy RAG needs have no wheels for " + without_wheels() + ".\n"
        )
        sys.exit(2)
    files = ["--requirement=" + name for name in pins]
    steps = [
        (
            "Installing into .venv. This takes a few minutes, once.",
            [python, "-m", "pip", "install", "--disable-pip-version-check", "-e", "."] + files,  # noqa: RUF005
            "mend that, then run this again.",
        )
    ]
    if not (Path(python).exists() and list(Path(python).parent.glob("pip*"))):
        advice = "on Debian or Ubuntu, install python3-venv, then run this again."
        steps.insert(0, ("Making a virtual environment.", [sys.executable, "-m", "venv", str(venv)], advice))
    for message, step, advice in steps:
        sys.stderr.write(message + "\n")
        sys.stderr.flush()
        try:
            failed = subprocess.call(step, cwd=root, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        except KeyboardInterrupt:
            sys.exit(130)
        if failed:
            sys.stderr.write("Error: the set-up failed, for the reason above: " + advice + "\n")
            sys.exit(2)
    stamp.write_text(" ".join(wanted))

# -P keeps a file in the user's folder from being imported in place of a library.
if testing:
    os.chdir(root)
    command = [python, "-P", "-m", "pytest"] + sys.argv[2:]  # noqa: RUF005
else:
    command = [python, "-P", "-m", "trustworthy_rag"] + sys.argv[1:]  # noqa: RUF005

if os.name != "nt":
    os.execv(python, command)
try:
    sys.exit(subprocess.call(command))  # Windows has no true exec
except KeyboardInterrupt:
    sys.exit(130)
