"""The command that audits a stored knowledge base, and again after one page changed. Each has a new process."""

import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from random import Random

from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag.cli.main import main


def run(wiki: Path) -> None:
    def audit() -> tuple[float, float]:
        command = [sys.executable, "-m", __name__, "audit", copy, "--name", "Wiki", "--output", home / "report.html"]
        imports, work = subprocess.run(command, check=True, capture_output=True).stdout.split()  # type: ignore[arg-type]
        return float(work), float(imports) + float(work)

    load_models()
    with cold() as home:
        copy = shutil.copytree(wiki, home / "wiki", copy_function=shutil.copyfile)
        print(f"the first audit: {(first := audit())[0]:.0f} s", flush=True)
        for week, page in enumerate(Random(0).sample(sorted(copy.rglob("*.md")), 3), 1):
            with page.open("a", encoding="utf-8") as file:
                file.write(f"\nThe travel team last reviewed this page in week {week}.\n")
            alone, whole = (f"{again:.1f} s, {again / its:.1%}" for again, its in zip(audit(), first, strict=True))
            print(f"again, after {page.name} changed: {alone}; with the command's imports, {whole}")


if __name__ == "__main__":
    load_models()  # the start-up, which is not counted
    print(seconds(lambda: import_module("trustworthy_rag.cli.audit")))
    taken = seconds(lambda: main(sys.argv[1:]) in (0, 1) or sys.exit("The audit failed."))
    print(taken)
