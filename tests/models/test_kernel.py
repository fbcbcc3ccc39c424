import numpy as np
import pytest

from trustworthy_rag.models.graphs import kernel

DRAW = np.random.default_rng(0)
WEIGHTS = {
    "normal": DRAW.normal(size=(384, 96)),
    "with outliers": DRAW.standard_cauchy(size=(768, 48)),
    "all the same": np.full((64, 64), -0.3),
    "all zero": np.zeros((64, 64)),
}


@pytest.mark.parametrize("kind", WEIGHTS)
def test_quantised_weights_are_near_and_multiply_exactly_on_this_processor(kind):
    weights = WEIGHTS[kind].astype(np.float32)
    packed, steps = kernel.quantised(weights)
    assert kernel.multiplies_exactly(packed)
    assert (np.abs(packed * steps - weights) <= np.abs(weights).max(axis=0) / 126).all()


@pytest.mark.parametrize("kind", WEIGHTS)
def test_without_vnni_two_neighbouring_products_fit_16_bits(kind, monkeypatch):
    monkeypatch.setattr(kernel, "full_range_is_exact", lambda: False)
    packed = kernel.quantised(WEIGHTS[kind].astype(np.float32))[0].astype(int)
    assert 255 * np.abs(packed[::2] + packed[1::2]).max() < 2**15
