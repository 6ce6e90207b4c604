"""The study in benchmarks/evidence.py."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import spearmanr
from sklearn.metrics import jaccard_score

from corruptions.evaluation.figures.bootstrap import Estimate
from tests.models import toys
from tests.streets import colour_model, street

pytestmark = pytest.mark.slow
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def study():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return runpy.run_path(BENCHMARKS / "evidence.py")


@pytest.fixture(scope="module")
def conditions():
    return runpy.run_path(BENCHMARKS / "real_conditions.py")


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


def mistaken(conditions, taken_for, shares):
    """Confusions on four streets, of models that each take a share of one class for another."""

    def model(share):
        def classify(labels):
            chosen = np.random.RandomState(0).rand(*labels.shape) < share
            return np.where(chosen & (labels == taken_for[0]), taken_for[1], labels % 19).astype(np.uint8)

        return classify

    streets = [street(number).labels for number in range(4)]
    return conditions["confusions"]([model(share) for share in shares], zip(streets, streets, strict=True))


def test_a_sets_miou_is_scikit_learns(conditions):
    labels = street(0).labels
    answer = np.roll(labels, 9, axis=(0, 1)) % 19
    counts = conditions["confusions"]([lambda _: answer], [(None, labels)])
    truth = jaccard_score(labels[labels < 19], answer[labels < 19], labels=[0, 2, 10], average="macro")
    assert conditions["figures"](counts, np.array([0, 2, 10]), 1).miou[0, 0] == pytest.approx(truth)


def test_a_copy_of_the_real_mistakes_agrees_with_them_and_others_do_not(conditions):
    shares = [0.1, 0.3, 0.5, 0.7, 0.9]
    real, other = mistaken(conditions, (10, 2), shares), mistaken(conditions, (0, 1), shares[::-1])
    clean = mistaken(conditions, (2, 8), [0.01, 0.03, 0.02, 0.05, 0.04])
    sets = {"night": real, "Clean": clean, "Darkened": other, "Common, all": np.array([other, other])}
    _, ranks, mistakes, leads = (
        {row[0]: row[1:] for row in rows} for _, rows in conditions["tables"](sets, {"night": real})
    )
    assert ranks["night"] == ["1.00 (1.00, 1.00)"]
    assert ranks["Darkened"] == ranks["Common, all"] == ["-1.00 (-1.00, -1.00)"]
    assert mistakes["night"][0].startswith("1.00")
    assert abs(float(mistakes["Darkened"][0].split()[0])) < 0.05
    assert "Clean" not in mistakes
    assert leads["Ranks: night for real night"][1].startswith("2.00")
