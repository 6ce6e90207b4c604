"""The official scorers' answers."""

import json
import math

import pytest

from corruptions.formats.codecs import decode_prediction, decode_samples
from corruptions.formats.trees import list_tree


@pytest.fixture
def bravo(shared):
    return shared / "conformance" / "bravo"


def assert_official(metrics, path):
    expected = json.loads(path.read_text(), parse_constant=lambda _: None)
    assert metrics.keys() == expected.keys()
    for key, value in expected.items():
        assert metrics[key] == pytest.approx(value, abs=1e-6), key


def test_every_pixel(score, bravo):
    assert_official(
        score(bravo / "submission", bravo / "truth")["metrics"], bravo / "expected_all_pixels.json"
    )


@pytest.mark.parametrize("form", ["submission", "encoded.tar"])
def test_sampled(score, bravo, form):
    result = score(bravo / form, bravo / "truth", "--samples", bravo / "samples.tar")
    assert result["protocol"] == "sampled"
    assert_official(result["metrics"], bravo / "expected_sampled.json")


def test_sample_draws_the_official_indices(cli, bravo, tmp_path):
    assert cli("sample", bravo / "truth", tmp_path / "ours.tar", "--workers", 1).status == 0
    ours, official = (
        {m.name: decode_samples(m.read()).tobytes() for m in list_tree(path)}
        for path in (tmp_path / "ours.tar", bravo / "samples.tar")
    )
    assert ours == official
    assert len(ours) == 18


def test_encode_writes_the_official_content(cli, bravo, tmp_path):
    out = tmp_path / "ours.tar"
    assert (
        cli("encode", bravo / "submission", out, "--samples", bravo / "samples.tar", "--workers", 1).status
        == 0
    )

    def content(member):
        decoded = decode_prediction(member.read())
        return member.read()[:28], decoded.classes.tobytes(), decoded.confidence.tobytes()

    ours, official = ({m.name: content(m) for m in list_tree(path)} for path in (out, bravo / "encoded.tar"))
    assert ours == official


@pytest.mark.parametrize("protocol", ["exact", "smiyc"])
@pytest.mark.parametrize("track", ["AnomalyTrack", "ObstacleTrack"])
def test_smiyc_tracks(scored, shared, track, protocol):
    answers, name = shared / "conformance" / "smiyc", f"dataset_{track}"
    truth = shared / "data" / "smiyc" / name
    result = scored("anomaly", answers / name, "--truth", truth, "--protocol", protocol, "--no-intervals")
    expected = json.loads((answers / "expected.json").read_text())[track][protocol]
    assert result["protocol"] == protocol
    assert {key: result["metrics"][key] for key in expected} == pytest.approx(expected, abs=1e-5)


def test_smiyc_edge_cases(scored, shared):
    folder = shared / "conformance" / "smiyc" / "edge_cases"
    options = ("--protocol", "smiyc", "--threshold", 0.5)
    metrics = scored("anomaly", folder / "scores", "--truth", folder / "dataset_ObstacleTrack", *options)[
        "metrics"
    ]
    expected = json.loads((folder / "expected.json").read_text())["ObstacleTrack"]["smiyc"]
    assert all(math.isclose(metrics[key], value, abs_tol=1e-5) for key, value in expected.items())
