"""The study in benchmarks/evidence.py."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import spearmanr

from corruptions.evaluation.figures.bootstrap import Estimate
from tests.models import toys
from tests.streets import colour_model, street

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/evidence.py")


def test_the_correlation_is_spearmans_with_a_models_one_figure_for_both_its_detectors(study):
    def standings(table):
        return [[Estimate(value, np.full(1001, value), 5) for value in row] for row in table]

    real, ours = np.random.RandomState(0).rand(2, 8, 2)
    for own in (ours, ours[:, :1]):
        truth = spearmanr(np.broadcast_to(own, real.shape).ravel(), real.ravel()).statistic
        assert study["correlation"](standings(own), standings(real)).startswith(f"{truth:.2f} (")
    assert study["correlation"](standings(-real), standings(real)) == "-1.00 (-1.00, -1.00)"


def test_a_second_run_gives_the_same_tables_without_running_a_model(
    study, source, tmp_path, monkeypatch, capsys
):
    calls = []
    monkeypatch.setattr(toys, "sharp", lambda image: calls.append(1) or colour_model(image), raising=False)
    monkeypatch.setattr(toys, "coarse", lambda image: colour_model(image[::8, ::8]), raising=False)
    image, truth = street(0).image, np.zeros((128, 256), np.uint8)
    truth[100:110, 100:110] = 1
    files = {"0_clean": image, "0_rain": image // 2, "images/0": image, "labels_masks/0": truth}
    for name, pixels in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    words = ["tests.models.toys:sharp", "tests.models.toys:coarse", "--effects", "objects", "--ladders=1"]
    places = {"source": source, "cache": tmp_path / "cache", "figure": tmp_path / "ladders.png"}
    places |= {"drops": tmp_path, "obstacles": tmp_path}
    monkeypatch.setattr(sys, "argv", ["evidence.py", *words, *(f"--{k}={v}" for k, v in places.items())])
    study["main"]()
    first, ran = capsys.readouterr().out, len(calls)
    study["main"]()
    assert capsys.readouterr().out == first and len(calls) == ran > 0
    assert "| Clean mIoU |" in first and "| objects, the same figure |" in first
    assert places["figure"].exists()
