"""Sets up Trustworthy RAG in .venv, then runs it.

    python run.py              open the dashboard
    python run.py test ...     run the tests; further arguments go to pytest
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
import subprocess
from pathlib import Path

root = Path(__file__).resolve().parent
venv = root / ".venv"
python = str(venv / "Scripts" / "python.exe" if os.name == "nt" else venv / "bin" / "python")
stamp = venv / "installed.sha256"
recipe = os.fsencode(root) + (root / "requirements.txt").read_bytes() + (root / "pyproject.toml").read_bytes()
wanted = hashlib.sha256(recipe).hexdigest()

if not (Path(python).exists() and stamp.exists() and stamp.read_text() == wanted):
    steps = [
        (
            "Installing into .venv. This takes a few minutes, once.",
            [python, "-m", "pip", "install", "--disable-pip-version-check", "-r", "requirements.txt", "-e", "."],
            "check the connection and the free disk space, then run this again.",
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
    stamp.write_text(wanted)

# -P keeps a file in the user's folder from being imported in place of a library.
if sys.argv[1:2] == ["test"]:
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
