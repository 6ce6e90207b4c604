"""Hand-built ONNX files, each a matrix from a pixel's colour to its logits."""

import numpy as np
import pytest

WEIGHTS = np.random.RandomState(0).normal(0, 1, (3, 20)).astype(np.float32)
CHANNELS_FIRST = (1, 3, "rows", "columns")


def write_model(
    path,
    shape=CHANNELS_FIRST,
    dtype="FLOAT",
    outputs=("best", "logits"),
    name="image",
    weights=WEIGHTS,
    **saving,
):
    """Its `outputs` are any of those below. By default the first is an argmax, as many exports have."""
    onnx = pytest.importorskip("onnx")
    make, types = onnx.helper, onnx.TensorProto
    last = shape[-1] in (3, "channels")
    there, back = [(0, 1, 2, 3)] * 2 if last else ((0, 2, 3, 1), (0, 3, 1, 2))
    nodes = [
        make.make_node("Cast", [name], ["floats"], to=types.FLOAT),
        make.make_node("Unsqueeze", ["floats", "zero"], ["batch"])
        if len(shape) == 3
        else make.make_node("Identity", ["floats"], ["batch"]),
        make.make_node("Transpose", ["batch"], ["pixels"], perm=there),
        make.make_node("MatMul", ["pixels", "weights"], ["products"]),
        make.make_node("Transpose", ["products"], ["logits"], perm=back),
        make.make_node("Neg", ["logits"], ["aux"]),
        make.make_node("ArgMax", ["products"], ["best"], axis=3),
        make.make_node("ArgMax", ["logits"], ["mmdeploy"], axis=1),
        make.make_node("ArgMax", ["aux"], ["other_best"], axis=1),
        make.make_node("ArgMax", ["logits"], ["flat"], axis=1, keepdims=0),
        make.make_node("Cast", ["flat"], ["paddle"], to=types.INT32),
        make.make_node("Cast", ["mmdeploy"], ["openvino"], to=types.FLOAT),
    ]
    kinds = dict.fromkeys(("best", "mmdeploy", "other_best"), types.INT64) | {"paddle": types.INT32}
    graph = make.make_graph(
        nodes,
        "toy",
        [make.make_tensor_value_info(name, getattr(types, dtype), shape)],
        [make.make_tensor_value_info(output, kinds.get(output, types.FLOAT), None) for output in outputs],
        [
            onnx.numpy_helper.from_array(weights, "weights"),
            onnx.numpy_helper.from_array(np.int64([0]), "zero"),
        ],
    )
    path.parent.mkdir(exist_ok=True)
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)]), path, **saving)
    return path


def write_mask_classifier(path, class_logits, weights):
    """With the names that Hugging Face's exporter gives. `weights` is (query, colour)."""
    onnx = pytest.importorskip("onnx")
    make, floats = onnx.helper, onnx.TensorProto.FLOAT
    graph = make.make_graph(
        [
            make.make_node("Conv", ["pixel_values", "weights"], ["masks_queries_logits"]),
            make.make_node("Identity", ["classes"], ["class_queries_logits"]),
        ],
        "toy",
        [make.make_tensor_value_info("pixel_values", floats, CHANNELS_FIRST)],
        [make.make_tensor_value_info(f"{kind}_queries_logits", floats, None) for kind in ("class", "masks")],
        [
            onnx.numpy_helper.from_array(weights[..., None, None], "weights"),
            onnx.numpy_helper.from_array(class_logits[None], "classes"),
        ],
    )
    onnx.save(make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)]), path)
    return path
