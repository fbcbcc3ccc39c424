"""A real git checkout, written by several authors."""

import os
import subprocess
from pathlib import Path


class Checkout:
    def __init__(self, root, *flags):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main", *flags)

    def git(self, *arguments, author="Ann", date="2024-03-01T12:00:00+01:00"):
        own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        signature = {"NAME": author, "EMAIL": f"{author.split()[0].lower()}@example.org", "DATE": date}
        own |= {f"GIT_{role}_{name}": value for role in ("AUTHOR", "COMMITTER") for name, value in signature.items()}
        own |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, env=own, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            (file := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, author, files, **options):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Edit", author=author, **options)
        return self.git("rev-parse", "HEAD")
