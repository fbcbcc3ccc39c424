"""Exporting a graph once, and running it."""

import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from trustworthy_rag import progress
from trustworthy_rag.errors import TrustworthyRagError, first_line
from trustworthy_rag.folders import cache_folder
from trustworthy_rag.models.download import fingerprint
from trustworthy_rag.models.graphs.kernel import full_range_is_exact

if TYPE_CHECKING:
    from onnx import ModelProto

T = TypeVar("T")
Tokens = NDArray[np.int64]
Session = Callable[[Iterable[Tokens]], NDArray[np.float32]]  # each text's rows, text after text
Check = Callable[[Session], bool]

GRAPH = "int8-2"  # raise it with any change to a graph, to outdate its files and what was stored from them
# Tokens. A smaller pack waits for the weights, and the rows of a larger one fall out of the cache.
_SMALLEST_PACK, _LARGEST_PACK = 80, 320


def cores() -> int:
    """OMP_NUM_THREADS holds here as it does for torch. Ray sets it for each worker."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdecimal() and int(wanted):
        return int(wanted)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def exported(name: str, folder: Path, export: Callable[[], tuple["ModelProto", Check]], variant: str = "") -> Session:
    """An export is kept only if it passes its check against torch. `variant` names any change to the weights."""
    kernel = "-signed" if full_range_is_exact() else "-paired"  # machines may share a cache
    file = _folder() / f"{fingerprint(folder)}{variant}-{GRAPH}{kernel}.onnx"
    file.parent.mkdir(parents=True, exist_ok=True)
    recorded = file.with_suffix(".crc32")  # a damaged graph may load and run, and score every text as clean
    with FileLock(file.with_suffix(".lock")):
        if not (file.exists() and recorded.exists() and recorded.read_bytes() == _digest(file)):
            progress.report(f"Preparing {name} for this CPU, once")
            draft = file.with_suffix(".draft")
            try:
                graph, check = export()
                draft.write_bytes(graph.SerializeToString())
                digest = _digest(draft)
                if not check(_session(draft)):
                    raise ValueError("the export's results differ from torch's")
                draft.replace(file)
                recorded.write_bytes(digest)
            finally:
                draft.unlink(missing_ok=True)
    return _session(file)


def tried(name: str, load: Callable[[], T]) -> tuple[T | None, str | None]:
    """What `load` gives, or else the notice that torch runs the model."""
    try:
        return load(), None
    except TrustworthyRagError:  # a cancel
        raise
    except Exception as error:
        return None, (
            f"{name} runs on torch, which is slower, because ONNX Runtime failed ({first_line(error)}). "
            f"Deleting {_folder()} makes it export the model again."
        )


def _folder() -> Path:
    return cache_folder() / "onnx"


def _digest(file: Path) -> bytes:
    """It guards against damage, not forgery, and every start pays for it: CRC-32 is over twice as fast as SHA-256."""
    crc = 0
    with file.open("rb", buffering=0) as stream:
        for block in iter(partial(stream.read, 2**18), b""):
            crc = zlib.crc32(block, crc)
    return b"%08x" % crc


def _session(file: Path) -> Session:
    """Each core takes a pack of texts at a time. A text's result does not depend on the others in its batch."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    pool = ThreadPoolExecutor(cores(), "model")

    def run_pack(texts: Sequence[Tokens]) -> NDArray[np.float32]:
        sizes = np.array([len(one) for one in texts], np.int64)
        return np.asarray(session.run(None, {"ids": np.concatenate(texts), "sizes": sizes})[0])

    return lambda texts: np.concatenate(list(pool.map(run_pack, packs(list(texts), cores()))))


def packs(texts: Sequence[Tokens], threads: int) -> list[Sequence[Tokens]]:
    """In order, and of about equal size, so that the threads finish together."""
    sizes = np.array([len(one) for one in texts])
    total = int(sizes.sum())
    number = min(threads * ceil(total / (threads * _LARGEST_PACK)), total // _SMALLEST_PACK)
    places = (sizes.cumsum() - sizes / 2) * number // total
    return [texts[start:end] for start, end in pairwise([0, *np.flatnonzero(np.diff(places)) + 1, len(texts)])]
