"""Models as users' Python files: kept apart, known by their digests, and with settings of their own."""

import sys
from pathlib import Path

import numpy as np
import pytest

from corruptions import Inference, InputError, load_predictor

IMAGE = np.zeros((32, 64, 3), np.uint8)
ANSWER = "import numpy\ndef forward(image):\n    return numpy.full((2, 4), {})\n"
# The ways in which a model's file gets at the `forward` of a neighbour, and where that neighbour lies.
HABITS = {
    "module": ("from net import forward", "net.py"),
    "package": ("from nets.small import forward", "nets/small.py"),
    "lazy": ("def forward(image):\n    import net\n    return net.forward(image)", "net.py"),
    "by name": ("import importlib\nforward = importlib.import_module('net').forward", "net.py"),
    "own path": (
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\n"
        "def forward(image):\n    from net import forward\n    return forward(image)",
        "lib/net.py",
    ),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Edits here come too fast for its time stamps.


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def model(folder, answer, habit="module"):
    code, neighbour = HABITS[habit]
    write(f"{folder}/run.py", code)
    write(f"{folder}/{neighbour}", ANSWER.format(answer))
    return f"{folder}/run.py:forward"


def answers(models):
    predictors = load_predictor(models).separately()
    return [int(predictor(IMAGE).classes[0, 0]) for predictor in predictors * 2]


def digest(name):
    return load_predictor(name).cards[0].digest


@pytest.mark.parametrize("habit", HABITS)
def test_files_and_neighbours_of_one_name_stay_apart_and_count_in_the_digest(habit):
    path, models = list(sys.path), [model("a", 1, habit), model("b", 2, habit), model("c", 1, habit)]
    assert answers(models) == [1, 2, 1] * 2
    assert sys.path == path and not {"run", "net", "nets", "nets.small"} & sys.modules.keys()
    write("c/unused.py", "")
    digests = [predictor.cards[0].digest for predictor in load_predictor(models).separately()]
    assert digests[0] == digests[2] != digests[1] == digest(models[1])


def test_two_files_do_not_share_a_neighbour_that_both_configure():
    write("config.py", "answer = 0")
    for answer in (1, 2):
        write(
            f"run{answer}.py", f"import config\nconfig.answer = {answer}\n" + ANSWER.format("config.answer")
        )
    assert answers(["run1:forward", "run2.py:forward"]) == [1, 2] * 2


def test_two_functions_of_one_file_run_it_once(capsys):
    write(
        "zoo.py", "print('loading')\n" + ANSWER.format(1) + "def other(image):\n    return forward(image) + 1"
    )
    assert answers(["zoo.py:forward", "zoo.py:other"]) == [1, 2] * 2
    assert capsys.readouterr().out == "loading\n"


def test_the_callers_module_of_that_name_is_neither_used_nor_lost(monkeypatch):
    write("mine/net.py", ANSWER.format(7))
    monkeypatch.syspath_prepend("mine")
    mine = __import__("net")
    try:
        assert answers(model("a", 1, "lazy")) == [1, 1] and sys.modules["net"] is mine
    finally:
        del sys.modules["net"]


def test_a_library_is_loaded_once_and_counts_for_each_model(monkeypatch, capsys):
    write("checkout/toolbox/__init__.py", "print('registering')\nfrom .heads import forward")
    write("checkout/toolbox/heads.py", ANSWER.format(3))
    monkeypatch.syspath_prepend("checkout")
    for folder in "ab":
        write(f"{folder}/run.py", "from toolbox import forward")
    try:
        first, second = load_predictor(["a/run.py:forward", "b/run.py:forward"]).cards
    finally:
        del sys.modules["toolbox"], sys.modules["toolbox.heads"]
    assert capsys.readouterr().out == "registering\n"
    assert first == second and first.files == ("__init__.py", "heads.py", "run.py")


def test_a_model_that_fails_to_load_leaves_nothing_behind():
    name, path = model("a", 1), list(sys.path)
    write("a/run.py", "import net, absent_package")
    with pytest.raises(InputError, match="absent_package"):
        load_predictor(name)
    assert sys.path == path and "net" not in sys.modules


def test_a_functions_own_settings_size_its_input_and_name_its_weights():
    write("a/run.py", ANSWER.format("len(image) // 8"))
    write("b/run.py", ANSWER.format("len(image) // 8"))
    write("a/run.py.yaml", "height: 16\nfiles: weights")
    write("a/weights/last.pt", "first")
    both = load_predictor(["a/run.py:forward", "b/run.py:forward"], inference=Inference(height=64))
    assert [predictor(IMAGE).classes[0, 0] for predictor in both.separately()] == [2, 8]
    assert both.separately()[0].cards[0].preprocessing.endswith("scaled to 16 rows")
    before = digest("a/run.py:forward")
    write("a/weights/last.pt", "second")
    assert digest("a/run.py:forward") != before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hieght: 512", "did you mean 'height'"),
        ("format_version: 2", "format version 2"),
        ("preprocess: unit", "preprocess is for ONNX files"),
        ("overlap: 0.5", "overlap needs window"),
        ("mean: [123.7, 116.3, 103.5]\nstd: 58", "123.7/255,116.3/255,103.5/255"),
        ("mean: 0.5", "mean and std together"),
        ("mean: 0.5\nstd: 0", "above 0"),
        ("mean: 0.5\nstd: 1/0", "shares such as"),
        ("mean: [0.5, 0.5]\nstd: 1", "red, green and blue"),
        ("mean: 0\nstd: 1\npreprocess: unit", "either preprocess"),
        ("files: [absent.pt]", "absent.pt"),
        ("- height", "holds no keys"),
    ],
)
def test_a_wrong_file_of_settings_is_refused_by_name(text, message):
    name = model("a", 1)
    write("a/run.py.yaml", text)
    with pytest.raises(InputError, match=message) as refusal:
        load_predictor(name)
    assert "run.py.yaml" in str(refusal.value)


def test_settings_under_a_nearly_right_name_are_not_passed_over():
    name = model("a", 1)
    write("a/run.yaml", "optimizer: sgd\nheight: 16")
    assert answers(name) == [1, 1]
    write("a/run.yaml", "height: 16")
    with pytest.raises(InputError, match=r"rename it to run\.py\.yaml"):
        load_predictor(name)
