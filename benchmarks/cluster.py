"""An audit on a Ray cluster against one in this process. With no address, the cluster is this computer's cores."""

import os
from pathlib import Path

from benchmarks.audits import audit
from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag.documents.reading import Reading, read_paths
from trustworthy_rag.integrations.ray_cluster import on_cluster
from trustworthy_rag.models import workers

_DOCUMENTS = 200


def run(path: Path, address: str | None) -> None:
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps a local one on loopback
    documents = read_paths([path]).documents
    timed, first = Reading(documents[:_DOCUMENTS]), Reading(documents[-10:])
    load_models()
    with cold():
        here = seconds(lambda: audit(timed))
        rest = seconds(lambda: audit(timed))
    print(f"{len(timed.documents)} documents here: {here:.1f} s; with every model result stored: {rest:.1f} s")
    with cold(), on_cluster(address or "local", "cpu"):
        print(f"the first ten documents, which load the workers' models: {seconds(lambda: audit(first)):.1f} s")
        print(f"{len(timed.documents)} documents on {workers.width()} cores: {seconds(lambda: audit(timed)):.1f} s")
