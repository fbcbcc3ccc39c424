"""Work as tasks on a Ray cluster. Texts go out as JSON, and results come back as JSON or safetensors."""

import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from trustworthy_rag import memo, progress
from trustworthy_rag.errors import InputError, ModelError, TrustworthyRagError, first_line, needs_extra
from trustworthy_rag.models import workers
from trustworthy_rag.models.checker import CHECKER
from trustworthy_rag.models.embedding import local_embedder
from trustworthy_rag.models.judge import Scoped, judge
from trustworthy_rag.models.loading import choose_device
from trustworthy_rag.models.nli import nli_model
from trustworthy_rag.models.tagger import tagger

_RETRIES = 5  # of a batch whose worker died
_QUEUED = 2  # batches for each core, so that none waits for the next
# A task that asked for a GPU could run on no other node, and Ray may hide them from one that does not ask.
_SHOW_GPUS = {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}
_PATIENCE = 60.0  # seconds between two looks at whether the cluster still has a core


@contextmanager
def on_cluster(address: str | None, device: str) -> Iterator[None]:
    """With no address, the work stays here."""
    if address is None:
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise InputError(needs_extra("--ray, here and on every node,", "ray")) from error
    progress.report("Connecting to the Ray cluster")
    try:
        with redirect_stdout(sys.stderr):
            ray.init(address=address.strip() or "auto", log_to_driver=False, logging_level="ERROR")
    except Exception as error:  # Ray raises from several unrelated families.
        raise InputError(
            f"The Ray cluster at {address} cannot be reached ({first_line(error)}): check the address, such as "
            "127.0.0.1:6379 on its head node."
        ) from error
    try:
        with workers.using(_Cluster(ray, device)):
            yield
    finally:
        ray.shutdown()


class _Cluster:
    def __init__(self, ray: Any, device: str) -> None:
        self._ray = ray
        self._device = device
        self.width = self._cores()
        self._task = ray.remote(num_cpus=1, max_retries=_RETRIES, runtime_env={"env_vars": _SHOW_GPUS})(_work)

    def _cores(self) -> int:
        if not (cores := int(self._ray.cluster_resources().get("CPU", 0))):
            raise ModelError("The Ray cluster has no worker with a free core: start one, and run this again.")
        return cores

    def embed(
        self, model: str, onnx: bool, query: bool, batches: Sequence[Sequence[str]]
    ) -> Iterator[NDArray[np.float32]]:
        results = self._map({"work": "embed", "model": model, "onnx": onnx, "query": query}, batches)
        return (np.array(rows, np.float32) for rows in results)

    def infer(
        self, model: str, onnx: bool, batches: Sequence[Sequence[tuple[str, str]]]
    ) -> Iterator[NDArray[np.float64]]:
        return map(np.array, self._map({"work": "infer", "model": model, "onnx": onnx}, batches))

    def judge(self, batches: Sequence[Sequence[object]]) -> Iterator[NDArray[np.float64]]:
        return map(np.array, self._map({"work": "judge", "model": CHECKER}, batches))

    def tag(self, model: str, batches: Sequence[Sequence[tuple[str, str]]]) -> Iterator[list[NDArray[np.float64]]]:
        return self._map({"work": "tag", "model": model}, batches)

    def _map(self, job: dict[str, object], batches: Sequence[Sequence[object]]) -> Iterator[list[NDArray[np.float64]]]:
        """For each batch, an array of any shape for each of its items."""
        replies = self.call(_scores, (json.dumps(job | {"batch": batch}) for batch in batches))
        for arrays in map(safetensors.numpy.load, replies):
            yield [arrays[str(at)] for at in range(len(arrays))]

    def call(self, work: Callable[[str, str], bytes], requests: Iterable[str]) -> Iterator[bytes]:
        sent: deque[Any] = deque()
        for request in requests:
            sent.append(self._task.remote(work, request, _release(), self._device))
            if len(sent) >= _QUEUED * self.width:
                yield self._result(sent.popleft())
        yield from map(self._result, sent)

    def _result(self, task: Any) -> bytes:
        try:
            while not self._ray.wait([task], timeout=_PATIENCE)[0]:
                self._cores()
            reply = self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            raise ModelError(
                f"The Ray cluster failed ({str(error).strip().splitlines()[-1]}): check that every node has "
                "trustworthy-rag and enough memory, and run this again to go on from the finished work."
            ) from error
        if isinstance(reply, str):
            raise ModelError(f"On the Ray cluster: {reply}")
        return bytes(reply)


def _work(work: Callable[[str, str], bytes], request: str, release: str, device: str) -> bytes | str:
    """On a worker, which keeps its models from one task to the next. A fault comes back as its message."""
    if release != (own := _release()):
        return f"A node has release {own}, and this computer {release}: install the same on all."
    try:
        return work(request, _own_device(device))
    except TrustworthyRagError as error:
        return str(error)


@cache
def _release() -> str:
    return f"{version('trustworthy-rag')} ({memo.CODE[:8]})"


@cache
def _own_device(wanted: str) -> str:
    """The workers of a node with several GPUs spread over them."""
    if wanted not in ("auto", "cuda") or not choose_device(wanted).startswith("cuda"):
        return wanted
    import torch

    return f"cuda:{os.getpid() % torch.cuda.device_count()}"


def _scores(request: str, device: str) -> bytes:
    results = _results(json.loads(request), device)
    return safetensors.numpy.save({str(at): np.array(one, np.float64) for at, one in enumerate(results)})


def _results(job: dict[str, Any], device: str) -> Iterable[Any]:
    model = job["model"]
    if job["work"] == "embed":
        return local_embedder(model, device, onnx=job["onnx"]).encode(job["batch"], query=job["query"])
    if job["work"] == "judge":
        return judge(device).score([(Scoped(*first), Scoped(*second)) for first, second in job["batch"]])
    pairs = [(first, second) for first, second in job["batch"]]
    if job["work"] == "tag":
        return tagger(model, device).score(pairs)
    return nli_model(model, device, onnx=job["onnx"]).score(pairs)
