"""Which 8-bit product suits this processor."""

from functools import cache

import numpy as np


@cache
def signed_is_exact() -> bool:
    """With VNNI, signed weights give the same sums as unsigned ones, twice as fast. Plain AVX2 overflows on them."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    onnxruntime.disable_telemetry_events()
    largest = np.full((64, 64), 127, np.int8)
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weights"], ["sums"])],
        "probe",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, largest.shape)],
        [helper.make_tensor_value_info("sums", TensorProto.INT32, largest.shape)],
        [numpy_helper.from_array(largest, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    (sums,) = session.run(None, {"rows": np.full(largest.shape, 255, np.uint8)})
    return bool((sums == 64 * 255 * 127).all())
