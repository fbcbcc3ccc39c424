"""The 8-bit weights that this processor multiplies exactly."""

from functools import cache

import numpy as np
from numpy.typing import NDArray


def quantised(weights: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Signed weights, which multiply faster than unsigned ones, and each column's step.

    Without VNNI, the products of two neighbouring rows are added in 16 bits, so their sum must fit the range too.
    """
    reach = weights if full_range_is_exact() else np.vstack([weights, weights[::2] + weights[1::2]])
    steps = np.abs(reach).max(axis=0).clip(1e-8) / 127
    return np.rint(weights / steps).astype(np.int8), steps


@cache
def full_range_is_exact() -> bool:
    return multiplies_exactly(np.full((64, 64), 127, np.int8))


def multiplies_exactly(weights: NDArray[np.int8]) -> bool:
    """Tried with the largest input."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    onnxruntime.disable_telemetry_events()
    rows = np.full((64, len(weights)), 255, np.uint8)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weights"], ["sums"])],
        "probe",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, rows.shape)],
        [helper.make_tensor_value_info("sums", TensorProto.INT32, (len(rows), weights.shape[1]))],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    (sums,) = session.run(None, {"rows": rows})
    return bool((sums == rows.astype(int) @ weights).all())
