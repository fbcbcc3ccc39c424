"""An audit's tasks on a cluster's workers. They have no workspace, so their models' outputs come back to be stored."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict

from trustworthy_rag.audit.examining import Examiner
from trustworthy_rag.lazy import adapter
from trustworthy_rag.memo import Task
from trustworthy_rag.models.embedding import Embedder
from trustworthy_rag.models.workers import Workers
from trustworthy_rag.pipeline.evaluator import Evaluator
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.workspace.cache import ByteCache

_MODELS: dict[object, Callable[[Evaluator, ByteCache], object]] = {
    Embedder: lambda evaluator, _: evaluator.embedder,
    Passages: lambda evaluator, _: evaluator.passages(()),
    Examiner: lambda evaluator, cache: Examiner(evaluator.preset, evaluator.passages(()), cache),
}


class _Request(BaseModel):
    task: str
    preset: str
    tool: str  # JSON, unless it holds models
    items: list[str]  # JSON


class _Reply(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    results: list[bytes]
    outputs: list[tuple[bytes, bytes]]


@dataclass(frozen=True)
class OnWorkers:
    workers: Workers
    preset: str
    cache: ByteCache

    @property
    def width(self) -> int:
        return self.workers.width

    def run(self, task: Task[Any, Any, Any], batches: Sequence[Sequence[Any]], tool: Any) -> Iterator[list[bytes]]:
        sent = "" if task.types[1] in _MODELS else adapter(task.types[1]).dump_json(tool).decode()
        items = ([adapter(task.types[0]).dump_json(one).decode() for one in batch] for batch in batches)
        requests = (
            _Request(task=task.name, preset=self.preset, tool=sent, items=its).model_dump_json() for its in items
        )
        for reply in map(_Reply.model_validate_json, self.workers.call(_run, requests)):
            self.cache.put(dict(reply.outputs))
            yield reply.results


@dataclass(frozen=True)
class _Outputs(ByteCache):
    values: dict[bytes, bytes] = field(default_factory=dict)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        return {key: self.values[key] for key in keys if key in self.values}

    def put(self, values: Mapping[bytes, bytes]) -> None:
        self.values.update(values)


def _run(text: str, device: str) -> bytes:
    """On a worker."""
    request, outputs = _Request.model_validate_json(text), _Outputs()
    known = vars(import_module(request.task.partition(":")[0])).values()
    task = next(one for one in known if isinstance(one, Task) and one.name == request.task)
    kind, tool, _ = task.types
    if tool in _MODELS:
        tool = _MODELS[tool](Evaluator(PRESETS[request.preset], device, outputs), outputs)
    else:
        tool = adapter(tool).validate_json(request.tool)
    results = task.encoded([adapter(kind).validate_json(one) for one in request.items], tool)
    return _Reply(results=results, outputs=list(outputs.values.items())).model_dump_json().encode()
