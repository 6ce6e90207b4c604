"""`sample`, `encode`, and scoring as the challenge server does."""

import tarfile

import numpy as np
import pytest

from corruptions.evaluation.reading.sampling import sample_indices
from corruptions.formats.bravo import OFFICIAL_SUBSETS
from corruptions.formats.codecs import encode_prediction, encode_samples
from corruptions.formats.files import write_file
from corruptions.formats.submissions import mark_submission
from tests.evaluation.cases import KEYS, Case, Maps, draw, reference, save


@pytest.fixture
def samples(case, cli):
    assert cli("sample", case.dataset, case.root / "samples.tar", "--workers", 1).status == 0
    return case.root / "samples.tar"


@pytest.fixture
def encoded(case, cli, samples):
    mark_submission(case.submission, [OFFICIAL_SUBSETS["synrain"]], "first")
    assert cli("encode", case.submission, case.root / "encoded.tar", "--samples", samples).status == 0
    return case.root / "encoded.tar"


def test_confidences_count_at_the_samples_and_classes_everywhere(tmp_path, cli, score):
    maps = draw(0, (320, 400))
    case, samples, encoded = Case(tmp_path, {KEYS[2]: maps}), tmp_path / "s.tar", tmp_path / "e.tar"
    assert cli("sample", case.truth, samples).status == 0
    assert cli("encode", case.submission, encoded, "--samples", samples).status == 0
    indices = np.sort(np.random.RandomState(1).choice(np.flatnonzero(maps.labels != 255), 100_000, False))
    assert np.array_equal(sample_indices(maps.labels), indices)
    expected = reference([Maps(*(array.ravel()[indices] for array in maps))])
    expected["miou_valid"] = reference([maps])["miou_valid"]
    raw, packed = (score(form, case.truth, "--samples", samples) for form in (case.submission, encoded))
    assert raw == packed
    assert {name: raw["metrics"][f"synobjs_{name}"] for name in expected} == pytest.approx(expected)


def test_the_archives_are_plain_and_repeatable(case, cli, samples, encoded):
    for path, suffix in {samples: "_samples.bin", encoded: "_encoded.bin"}.items():
        with tarfile.open(path, "r:") as archive:
            assert archive.getnames() == sorted(key + suffix for key in KEYS)
    before = samples.read_bytes(), encoded.read_bytes()
    assert cli("sample", case.truth, samples).status == 0
    assert cli("encode", case.submission, encoded, "--samples", samples, "--workers", 1).status == 0
    assert (samples.read_bytes(), encoded.read_bytes()) == before


def test_sample_leaves_out_excluded_frames(case, cli):
    (rejected := case.root / "rejected.txt").write_text(KEYS[0])
    assert cli("sample", case.truth, case.root / "s.tar", "--exclude", rejected).status == 0
    with tarfile.open(case.root / "s.tar") as archive:
        assert archive.getnames() == sorted(f"{key}_samples.bin" for key in KEYS[1:])


def test_encoded_files_with_every_pixel_need_no_samples(case, score):
    for key, maps in case.frames.items():
        write_file(case.root / "dense" / f"{key}_encoded.bin", encode_prediction(*maps[:2]))
    assert score(case.root / "dense", case.truth) == score(case.submission, case.truth)


def test_an_encoded_submission_keeps_its_dataset_id_and_its_samples(case, refused, samples, encoded):
    assert "give --samples" in refused("evaluate", encoded, "--truth", case.truth)
    for key, maps in case.frames.items():
        write_file(
            case.root / "other" / f"{key}_samples.bin", encode_samples(sample_indices(maps.labels)[1:])
        )
    assert "other pixels" in refused(
        "evaluate", encoded, "--truth", case.truth, "--samples", case.root / "other"
    )
    truth = case.add_manifest("second").dataset
    assert "predicted on first" in refused("evaluate", encoded, "--truth", truth, "--samples", samples)


def test_samples_of_another_truth_are_refused(case, samples, refusal):
    small = Maps(*(array[:8] for array in case.frames[KEYS[1]]))
    Case(case.root, {KEYS[0]: draw(50), KEYS[1]: small})
    message = refusal("--samples", samples)
    assert f"{KEYS[0]}_samples.bin lists void pixels" in message
    assert f"{KEYS[1]}_samples.bin lists pixels outside the frame" in message
    Case(case.root, {"bravo_synobjs/cow/0": draw(0)})
    assert "bravo_synobjs/cow/0_samples.bin is missing" in refusal("--samples", samples)


def test_cut_and_empty_bin_files_are_listed(case, refused):
    for key, maps in case.frames.items():
        content = encode_prediction(*maps[:2])
        write_file(case.root / "dense" / f"{key}_encoded.bin", content[: 50 * KEYS.index(key)])
    assert refused("evaluate", case.root / "dense", "--truth", case.truth).count("truncated or damaged") == 4


def test_encode_checks_everything_and_keeps_the_earlier_archive(case, refused, samples, encoded):
    before = encoded.read_bytes()
    for key, shape in {KEYS[0]: (12, 16), KEYS[1]: (48, 64)}.items():
        save(case.path("prediction", key), draw(0, shape).prediction)
        save(case.path("confidence", key), draw(0, shape).confidence)
    save(case.path("prediction", KEYS[2]), np.full((24, 32), 19, np.uint8))
    save(case.path("confidence", KEYS[3]), draw(0, (12, 16)).confidence)
    message = refused("encode", case.submission, encoded, "--samples", samples)
    assert all(part in message for part in ("16x12, but", "64x48, but", "no class", "save both at"))
    case.path("confidence").unlink()
    assert f"confidence for {KEYS[0]} is missing" in refused(
        "encode", case.submission, encoded, "--samples", samples
    )
    assert encoded.read_bytes() == before
    assert not list(case.root.glob(".*"))


def test_no_other_file_is_overwritten(case, refused, samples, encoded):
    before = samples.read_bytes(), encoded.read_bytes()
    assert "samples.tar exists" in refused("encode", case.submission, samples, "--samples", samples)
    assert "samples.tar exists" in refused("sample", case.truth, samples, "--subsets", "synrain")
    assert "encoded.tar exists" in refused("sample", case.truth, encoded)
    assert "must end in .tar" in refused("sample", case.truth, case.root / "samples.zip")
    assert (samples.read_bytes(), encoded.read_bytes()) == before
