"""An audit on a Ray cluster against one in this process. With no address, the cluster is this computer's cores."""

import os
import time
from pathlib import Path

from benchmarks.audits import audit
from benchmarks.setting import cold, load_models, seconds
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.models import workers
from trustworthy_rag.models.ray_cluster import on_cluster

_DOCUMENTS = 650  # for each of the two audits: one loads the workers' models, and the other is timed


def run(path: Path, address: str | None) -> None:
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps a local one on loopback
    documents = read_paths([path]).documents
    timed, other = Reading(documents[:_DOCUMENTS]), Reading(documents[-_DOCUMENTS:])
    load_models()
    with cold():
        print(f"{len(timed.documents)} documents here: {seconds(lambda: audit(timed)):.1f} s")
    with cold(), on_cluster(address or "local", "cpu"):
        print(f"as many others, while the workers load their models: {seconds(lambda: audit(other)):.1f} s")
        start = time.process_time()
        print(f"the same documents on {workers.width()} cores: {seconds(lambda: audit(timed)):.1f} s")
        print(f"of which this process still computes for {time.process_time() - start:.1f} s")
