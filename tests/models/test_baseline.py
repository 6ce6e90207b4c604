"""`baseline fit` without PyTorch: everything but the network, which a patch's colour stands in for."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from corruptions.core.errors import InputError
from corruptions.models import baseline
from corruptions.models.predictor import load_predictor
from tests.folders import snapshot
from tests.streets import colour_model, street, write_source


@pytest.fixture(autouse=True)
def backbone(monkeypatch):
    stand_in = SimpleNamespace(
        module=SimpleNamespace(config=SimpleNamespace(hidden_size=19)),
        save=lambda folder: (folder / "config.json").write_text("{}"),
        files=list,
        preprocessing=None,
    )

    def features(_, image):
        scores = colour_model(image)
        return np.moveaxis(scores == scores.max(axis=0), 0, 2).astype(np.float32)

    monkeypatch.setattr(baseline, "import_transformers", lambda: None)
    monkeypatch.setattr(baseline, "_load_backbone", lambda name, runtime: stand_in)
    monkeypatch.setattr(baseline, "patch_features", features)
    return stand_in


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("train"), 3, split="train")


def test_a_fitted_head_learns_the_streets_and_predicts(cli, train, dataset, tmp_path):
    outcome = cli("baseline", "fit", "--source", train, "--height", 32, "--limit", 2, "--out", tmp_path / "m")
    assert outcome.status == 0 and "of 2 frames" in outcome.out and "no wall, fence" in outcome.out
    scene = street(50)
    learnt, untrained = (
        np.mean(predictor(scene.image).classes == scene.labels)
        for predictor in map(load_predictor, (tmp_path / "m", lambda image: colour_model(image[2::4, 2::4])))
    )
    assert learnt >= untrained > 0.5
    assert cli("predict", dataset, "--model", tmp_path / "m", "--out", tmp_path / "out").status == 0


def test_a_large_source_gives_an_equal_share_of_each_frame(train, tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "_MAX_PATCHES", 300)
    assert baseline.fit_baseline(train, tmp_path / "first", height=32).patches == 300
    baseline.fit_baseline(train, tmp_path / "again", height=32)
    assert snapshot(tmp_path / "first") == snapshot(tmp_path / "again")


def test_nothing_is_written_over_or_into_the_source(cli, train, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    before = snapshot(tmp_path), snapshot(train)
    for out, message in [
        (tmp_path, "empty or new"),
        (tmp_path / "mine.txt", "is a file, not a folder"),
        (train / "m", "inside"),
    ]:
        outcome = cli("baseline", "fit", "--source", train, "--out", out)
        assert outcome.status == 2 and message in outcome.err
    assert (snapshot(tmp_path), snapshot(train)) == before


def test_a_limit_of_no_frames_is_refused(train, tmp_path):
    with pytest.raises(InputError, match="limit is 0"):
        baseline.fit_baseline(train, tmp_path, limit=0)


def test_a_failed_save_leaves_the_folder_ready_for_another_try(train, tmp_path, backbone):
    def full_disk(folder):
        (folder / "half").touch()
        raise OSError("No space left on device")

    backbone.save = full_disk
    with pytest.raises(OSError, match="No space"):
        baseline.fit_baseline(train, tmp_path, height=16)
    assert not list(tmp_path.iterdir())


def test_a_later_format_or_another_backbone_is_refused(train, tmp_path, backbone):
    card = baseline.fit_baseline(train, tmp_path, height=16)
    backbone.module.config.hidden_size = 384
    with pytest.raises(InputError, match="does not fit the backbone"):
        load_predictor(tmp_path)
    (tmp_path / "baseline.json").write_text(json.dumps(card.model_dump() | {"format_version": 2}))
    with pytest.raises(InputError, match="later release"):
        load_predictor(tmp_path)
