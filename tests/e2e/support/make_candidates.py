"""Writes two classifiers of token sequences, and labelled inputs: make_candidates.py FOLDER."""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

folder = Path(sys.argv[1])
node, tensor = helper.make_node, helper.make_tensor_value_info
LONGEST = 64


def save(name, mixing):
    """The class is the feature with the highest sum. It has places for LONGEST tokens only."""
    nodes = [
        node("Shape", ["x"], ["length"], "length", start=1, end=2),
        node("Gather", ["places", "length"], ["place"], "place"),
        node("MatMul", ["x", "mixing"], ["mixed"], "mix"),
        # WebGPU has no kernel for Softsign, which keeps the order of the sums.
        node("Softsign", ["mixed"], ["squashed"], "squash"),
        node("Add", ["squashed", "place"], ["placed"], "add"),
        node("ReduceSum", ["placed", "axis"], ["scores"], "sum", keepdims=0),
    ]
    weights = {
        "places": np.zeros(LONGEST + 1, np.float32),
        "mixing": np.float32(mixing),
        "axis": np.int64([1]),
    }
    graph = helper.make_graph(
        nodes,
        name,
        [tensor("x", TensorProto.FLOAT, ["batch", "tokens", 3])],
        [tensor("scores", TensorProto.FLOAT, ["batch", 3])],
        [numpy_helper.from_array(array, key) for key, array in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, folder / f"{name}.onnx")


save("right", np.eye(3))
save("confused", np.eye(3)[[0, 2, 1]])
classes = np.array([0, 0, 0, 1, 2])
np.savez(folder / "labelled.npz", x=np.eye(3)[classes].reshape(5, 1, 1, 3), y=classes)
