"""Writes the models and the wheel that the browser tests measure: make_models.py FOLDER."""

import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

folder = Path(sys.argv[1])
node, tensor = helper.make_node, helper.make_tensor_value_info


def save(name, nodes, inputs, outputs, weights=(), domains=(), **options):
    graph = helper.make_graph(nodes, name, inputs, outputs, list(weights))
    opsets = [helper.make_opsetid("", 17), *(helper.make_opsetid(one, 1) for one in domains)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    onnx.save(model, folder / f"{name}.onnx", **options)


def floats(name, shape):
    return tensor(name, TensorProto.FLOAT, shape)


save(
    "mixed",
    [
        node("Gather", ["table", "ids"], ["found"]),
        node("Cast", ["half"], ["widened"], to=TensorProto.FLOAT),
        node("Where", ["keep", "found", "widened"], ["y"]),
    ],
    [
        tensor("ids", TensorProto.INT64, ["batch", "length"]),
        tensor("keep", TensorProto.BOOL, ["batch", "length"]),
        tensor("half", TensorProto.FLOAT16, ["batch", "length"]),
    ],
    [floats("y", ["batch", "length"])],
    [numpy_helper.from_array(np.arange(10, dtype=np.float32), "table")],
)
np.savez(folder / "good.npz", ids=np.arange(10).reshape(2, 1, 5))
# The second sample points outside the table, so every other trial fails.
np.savez(folder / "half-bad.npz", ids=np.array([[[1, 2]], [[1, 99]]]))
np.savez(folder / "bad.npz", ids=np.array([[99]]))
np.savez(folder / "misnamed.npz", idz=np.array([[1]]))

save(
    "external",
    [node("MatMul", ["x", "w"], ["y"])],
    [floats("x", ["rows", 64])],
    [floats("y", ["rows", 64])],
    [numpy_helper.from_array(np.eye(64, dtype=np.float32), "w")],
    save_as_external_data=True,
    location="weights.bin",
)
np.save(folder / "rows.npy", np.ones((3, 64)))

save(
    "unsupported",
    [node("Teleport", ["x"], ["y"], domain="example")],
    [floats("x", [1])],
    [floats("y", [1])],
    domains=["example"],
)
(folder / "corrupt.onnx").write_bytes((folder / "mixed.onnx").read_bytes()[:150])

if "--with-scikit-learn" in sys.argv:
    from skl2onnx import to_onnx
    from sklearn.ensemble import RandomForestClassifier

    rows = np.random.default_rng(0).random((40, 4), dtype=np.float32)
    forest = RandomForestClassifier(5, random_state=0).fit(rows, (rows[:, 0] > 0.5).astype(int))
    onnx.save(to_onnx(forest, rows[:1]), folder / "forest.onnx")

with zipfile.ZipFile(folder / "dawdle-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("dawdle.py", "import js\njs.stall('wheel.import')\n")
    info = "dawdle-1.0.dist-info"
    wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: dawdle\nVersion: 1.0\n")
    wheel.writestr(
        f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    wheel.writestr(f"{info}/RECORD", "")
