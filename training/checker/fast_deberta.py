"""DeBERTa made quick to fine-tune on a CPU: frozen 8-bit weights, with a low-rank update (LoRA) in the upper layers.

It computes what the Transformers model does, and is about three times as fast with VNNI.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from trustworthy_rag.models.graphs.graph import array, channel_ranges, smoothing
from trustworthy_rag.models.graphs.sessions import Tokens

_RANK = 16


def _rounded(rows: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
    rows = rows * factors
    steps = rows.abs().amax(1, keepdim=True).clamp(min=1e-20) / 127
    return (rows / steps).round().to(torch.int8), steps


def _scaled(product: Tensor, steps: Tensor, factors: Tensor, bias: Tensor) -> Tensor:
    return product * steps * factors + bias


def _product(rows: Tensor, before: Tensor, weights: Tensor, after: Tensor, bias: Tensor) -> Tensor:
    rounded, steps = _rounded(rows.detach().contiguous(), before)
    return _scaled(torch._int_mm(rounded, weights), steps, after, bias)


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: "Linear") -> Tensor:
        context.layer = layer
        return _product(rows, layer.before, layer.weights, layer.after, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        layer = context.layer
        return _product(gradients[0], layer.after, layer.weights.T, layer.before, torch.zeros_like(layer.before)), None


class Linear(torch.nn.Module):
    """Rounded as the ONNX graph rounds it, so the update is fitted to the model that runs."""

    def __init__(self, base: torch.nn.Linear, ranges: Any, *, tuned: bool) -> None:
        super().__init__()
        shift = torch.from_numpy(smoothing(ranges, array(base.weight).T))
        weights = base.weight.detach() * shift
        self.before, self.after, self.bias = 1 / shift, weights.abs().amax(1) / 127, base.bias.detach()
        self.weights = (weights / self.after[:, None]).round().to(torch.int8).T
        self.tuned = tuned
        if tuned:
            self.down = torch.nn.Parameter(torch.randn(_RANK, base.in_features) / base.in_features**0.5)
            self.up = torch.nn.Parameter(torch.zeros(base.out_features, _RANK))

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        frozen: Tensor = _Frozen.apply(rows, self)  # type: ignore[no-untyped-call]
        rows = torch.addmm(frozen, rows @ self.down.T, self.up.T) if self.tuned else frozen
        return rows.reshape(*states.shape[:-1], -1)


def prepare(model: Any, samples: Sequence[Tokens], tuned_layers: int) -> None:
    ranges, layers = channel_ranges(model.requires_grad_(False), samples), model.base_model.encoder.layer
    for depth, layer in enumerate(layers):
        for name, module in list(layer.named_modules()):
            if isinstance(module, torch.nn.Linear):
                layer.set_submodule(name, Linear(module, ranges[module], tuned=depth >= len(layers) - tuned_layers))


def encoded(model: Any, ids: Tensor) -> Tensor:
    """The last layer's states."""
    encoder, size, padding = model.base_model.encoder, ids.shape[1], ids == model.config.pad_token_id
    span, distances = encoder.position_buckets, torch.arange(size - 1, -size, -1)
    buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long() + span
    positions = encoder.get_rel_embedding()[buckets.clamp(0, 2 * span - 1)][None]
    states, mask = model.base_model.embeddings(ids), (padding[:, None] * -1e4).to(positions.dtype)
    for layer in encoder.layer:
        part = layer.attention.self
        with torch.no_grad():  # the update moves these too, but their gradient is not worth its time
            keys, queries = (_by_head(part, one(positions))[:, 0].mT for one in (part.key_proj, part.query_proj))
        states = _layer(layer, states, keys.contiguous(), queries.flip(2).contiguous(), mask)
    return torch.as_tensor(states)


def _by_head(part: Any, states: Tensor) -> Tensor:
    """Heads × texts × tokens × width."""
    return states.reshape(*states.shape[:2], part.num_attention_heads, -1).permute(2, 0, 1, 3).contiguous()


@torch.compile(dynamic=True)
def _layer(layer: Any, states: Tensor, position_keys: Tensor, position_queries: Tensor, mask: Tensor) -> Any:
    part, after, output = layer.attention.self, layer.attention.output, layer.output
    query, key, value = (_by_head(part, one(states)) for one in (part.query_proj, part.key_proj, part.value_proj))
    scores = query @ key.mT + _by_distance(query, position_keys) + _by_distance(key, position_queries).mT
    mixed = (scores * (3 * part.attention_head_size) ** -0.5 + mask).softmax(-1) @ value
    states = after.LayerNorm(states + after.dense(mixed.permute(1, 2, 0, 3).flatten(2)))
    return output.LayerNorm(states + output.dense(gelu(layer.intermediate.dense(states))))


def _by_distance(tokens: Tensor, positions: Tensor) -> Tensor:
    """Each token's product with its distance from each other token."""
    size = tokens.shape[2]
    scores = (tokens.flatten(1, 2) @ positions).reshape(*tokens.shape[:3], -1)
    places = torch.arange(size)
    return scores.gather(3, (places - places[:, None] + size - 1).expand(*scores.shape[:3], size))
