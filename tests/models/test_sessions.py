import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
            '<ir_version: 10, opset_import: ["" : 20]> scale (int64[n] ids, int64[m] sizes) => (float[n] out)'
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


@given(st.lists(st.integers(1, 512), min_size=1, max_size=40), st.integers(1, 8))
def test_packs_hold_every_text_once_and_in_order(sizes, threads):
    packs = sessions.packs([np.full(size, at) for at, size in enumerate(sizes)], threads)
    assert all(packs)
    assert [text[0] for pack in packs for text in pack] == list(range(len(sizes)))


@pytest.mark.parametrize(("sizes", "wanted"), [([20] * 3, [3]), ([20] * 10, [5, 5]), ([100] * 8, [2, 2, 2, 2])])
def test_two_threads_get_equal_packs_unless_there_is_too_little_to_share(sizes, wanted):
    assert list(map(len, sessions.packs([np.zeros(size) for size in sizes], 2))) == wanted
