import numpy as np
import onnx
import pytest

from trustworthy_rag.models.graphs import sessions

WEIGHT = np.float32(0.75)
DAMAGE = {
    "nothing": (".onnx", lambda data: data),
    "a weight is zeroed": (".onnx", lambda data: data.replace(WEIGHT.tobytes(), bytes(4))),
    "cut short": (".onnx", lambda data: data[:-9]),
    "emptied": (".onnx", lambda data: b""),
    "its digest is damaged": (".crc32", lambda data: b"\xff"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_export_is_made_again_only_if_it_is_damaged(damage, home, tmp_path):
    exports = []

    def export():
        model = onnx.parser.parse_model(
            '<ir_version: 10, opset_import: ["" : 20]> scale (int64[n] ids) => (float[n] out)'
            "{ x = Cast <to = 1> (ids) out = Mul (x, weight) }"
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([WEIGHT]), "weight"))
        exports.append(model)
        return model, lambda session: True

    sessions.exported("scale", tmp_path, export)
    suffix, change = DAMAGE[damage]
    [file] = home.glob(f"cache/onnx/*{suffix}")
    file.write_bytes(change(file.read_bytes()))
    for _ in range(2):
        assert sessions.exported("scale", tmp_path, export)([np.array([4])]).tolist() == [3.0]
    assert len(exports) == (1 if damage == "nothing" else 2)
