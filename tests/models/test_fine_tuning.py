"""The study in benchmarks/fine_tuning.py."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import confusion_matrix, jaccard_score

from tests.streets import street

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study():
    pytest.importorskip("torch")
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/fine_tuning.py")


def test_its_miou_is_scikit_learns_and_a_run_gains_nothing_over_itself(study):
    true, predicted = np.random.RandomState(0).randint(0, (3, 5), (4, 500, 2)).transpose(2, 0, 1)
    counts = np.stack(
        [confusion_matrix(*pair, labels=range(19)) for pair in zip(true, predicted, strict=True)]
    )
    expected = 100 * jaccard_score(true.ravel(), predicted.ravel(), labels=range(3), average="macro")
    assert study["level"]([counts]) == f"{expected:.1f}"
    assert study["gain"]([counts] * 2, [counts] * 2) == "+0.0 (+0.0, +0.0)"
    perfect = np.stack([confusion_matrix(labels, labels, labels=range(19)) for labels in true])
    assert study["gain"]([perfect], [counts]).startswith(f"+{100 - expected:.1f} (+")


def test_an_untrained_model_learns_and_a_second_run_reads_the_cache(study, tmp_path, monkeypatch, capsys):
    scene = street(0, (64, 128))
    files = {"real/fog/images/0": scene.image // 2 + 100, "real/fog/labels/0": scene.labels}
    for number, split in enumerate(("train", "val")):
        name = f"source/{split}/town/town_000000_00000{number}"
        files |= {f"{name}_leftImg8bit": scene.image, f"{name}_gtFine_labelTrainIds": scene.labels}
    for name, pixels in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    (tmp_path / "net.py").write_text("import torch\ndef build():\n    return torch.nn.Conv2d(3, 19, 1)")
    words = (
        "--model net.py:build --source source --real real --cache cache --effects fog --seeds 1 --steps 30"
    )
    words += " --rate 0.3 --crop 64 --size 128x64 --real-size 128x64"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["fine_tuning.py", *words.split()])
    study["main"]()
    first = capsys.readouterr().out
    clean = {cells[1]: cells[2] for line in first.splitlines() if len(cells := f" {line}".split(" | ")) > 2}
    assert float(clean["plain"]) > float(clean["start"]) + 10 and "corruptions less jitter" in clean
    study["main"]()
    again = capsys.readouterr().out
    assert first.endswith(again) and "CPU seconds" not in again
