"""Exports, read back with the tools that they are for."""

import io
import json
import shutil
import tarfile

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from corruptions.core.classes import ID_OF_TRAIN_ID
from corruptions.formats.manifest import read_manifest
from corruptions.generation.generate import generate
from corruptions.generation.recipe import load_recipe
from tests.folders import snapshot
from tests.streets import write_source

SHAPE = (256, 512)
MIXED = ["subsets.mixed.effects=[controls, objects, rain]", "subsets.mixed.scoring=both"]


def pixels(file):
    return np.array(Image.open(file))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), 3, SHAPE, calibrated=True)


@pytest.fixture(scope="module")
def dataset(source, tmp_path_factory):
    out = tmp_path_factory.mktemp("dataset")
    generate(load_recipe("bravo-calibrated", MIXED), source, out, workers=1)
    return out


@pytest.fixture
def export(cli, dataset, source, tmp_path):
    def run(layout, *options, dataset=dataset, out=tmp_path / "export", source=source):
        return cli("export", dataset, "--format", layout, "--out", out, "--source", source, *options)

    return run


def frames(dataset, *subsets):
    """Each row with its pixels by role, and a mask for each of its objects."""
    manifest = read_manifest(dataset)
    for row in manifest.frames:
        if not subsets or row.subset in subsets:
            maps = {role: pixels(dataset / name) for role, name in manifest.files(row).items()}
            owned = [maps["layers"] == k for k, o in enumerate(row.owners, 1) if o.object is not None]
            yield row, maps, list(zip(row.objects, owned or [maps["mask"] == 1], strict=False))


def names(out):
    return json.loads((out / "export.json").read_text())["frames"]


def write_predictions(dataset, folder):
    """Labels shifted by a few pixels, so that most classes are partly wrong."""
    manifest, classes = read_manifest(dataset), {}
    for row, maps, _ in frames(dataset):
        naming = manifest.subset(row.subset).naming
        classes[row.key] = np.minimum(np.roll(maps["labels"], (3, 5), (0, 1)), 18)
        (folder / row.key).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(classes[row.key]).save(folder / (row.key + naming.prediction))
        Image.fromarray(maps["image"][..., 1] * np.uint16(257)).save(folder / (row.key + naming.confidence))
    return classes


def metrics(cli, file, *arguments):
    outcome = cli(*arguments, "--json", file, "--workers", 1)
    assert outcome.status == 0, outcome.err
    return json.loads(file.read_text())["metrics"]


def test_the_bravo_archives_hold_the_dataset_and_score_like_it(cli, export, dataset, tmp_path):
    assert export("bravo").status == 0
    out = tmp_path / "export"
    for archive, folder in {"bravo_IMAGES.tar": "images", "bravo_TRUTH.tar": "truth"}.items():
        with tarfile.open(out / archive, "r:") as tar:
            stored = {entry.name: tar.extractfile(entry).read() for entry in tar}
        assert stored.keys() == (files := snapshot(dataset / folder)).keys()
        assert all(
            (pixels(io.BytesIO(stored[name])) == pixels(io.BytesIO(files[name]))).all() for name in files
        )
    write_predictions(dataset, tmp_path / "pred")
    assert cli("sample", dataset, tmp_path / "samples.tar").status == 0
    common = ("evaluate", tmp_path / "pred", "--subsets", "synrain,synobjs")
    ours = metrics(
        cli, tmp_path / "a.json", *common, "--truth", dataset, "--samples", tmp_path / "samples.tar"
    )
    archives = ("--truth", out / "bravo_TRUTH.tar", "--samples", out / "bravo_SAMPLING.tar")
    assert metrics(cli, tmp_path / "b.json", *common, *archives) == ours


def test_cityscapes_ignores_invalid_pixels_and_labels_objects_dynamic(export, dataset, source, tmp_path):
    assert export("cityscapes").status == 0
    out, controls = tmp_path / "export", 0
    for row, maps, objects in frames(dataset):
        base = f"{out}/{row.subset}/gtFine/{names(out)[row.key]}_gtFine_"
        ids, instances = pixels(base + "labelIds.png"), pixels(base + "instanceIds.png")
        expected_ids = pixels(source / f"gtFine/val/{row.scene}_gtFine_labelIds.png")
        expected = pixels(source / f"gtFine/val/{row.scene}_gtFine_instanceIds.png")
        before = expected.copy()
        expected_ids[maps["mask"] == 1] = expected[maps["mask"] == 1] = 0
        for item, shown in objects:
            if item.train_id is None:
                expected_ids[shown] = expected[shown] = 5
            elif shown.any():
                [instance] = np.unique(instances[shown])
                assert (
                    instance // 1000 == {"car": 26, "person": 24}[item.class_name] and instance not in before
                )
                expected_ids[shown], expected[shown] = instance // 1000, instance
                controls += 1
        assert (ids == expected_ids).all() and (instances == expected).all()
        assert (pixels(base + "labelTrainIds.png") == np.where(maps["mask"], 255, maps["labels"])).all()
        image = f"{out}/{row.subset}/leftImg8bit/{names(out)[row.key]}_leftImg8bit.png"
        assert (pixels(image) == maps["image"]).all()
    assert controls
    assert (
        names(out)["bravo_synrain/testville/testville_000000_000001"]
        == "val/testville/testville_000000_000001"
    )


def test_cityscapes_keeps_the_split_and_needs_no_instances(export, tmp_path):
    source = write_source(tmp_path / "source", 1, split="train")
    generate("synrain", source, tmp_path / "rain", split="train", workers=1)
    assert export("cityscapes", dataset=tmp_path / "rain", source=source).status == 0
    base = f"{tmp_path}/export/synrain/gtFine/train/testville/testville_000000_000000_gtFine_"
    assert (pixels(base + "instanceIds.png") == pixels(base + "labelIds.png")).all()


@pytest.mark.slow
@pytest.mark.parametrize("subset", ["synrain", "synobjs", "outofcontext", "mixed"])
def test_cityscapes_scripts_give_our_miou(cli, export, dataset, tmp_path, monkeypatch, subset):
    monkeypatch.setattr(
        np, "in1d", lambda a, b, **k: np.isin(a, b, **k).ravel(), raising=False
    )  # Gone in 2.4.
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official

    assert export("cityscapes", "--subsets", subset).status == 0
    classes, results = write_predictions(dataset, tmp_path / "pred"), tmp_path / "results"
    results.mkdir()
    for key, name in names(tmp_path / "export").items():
        Image.fromarray(ID_OF_TRAIN_ID[classes[key]]).save(results / f"{name.rpartition('/')[2]}.png")
    truths = sorted(map(str, tmp_path.glob(f"export/{subset}/gtFine/val/*/*_gtFine_labelIds.png")))
    settings = {"predictionPath": str(results), "predictionWalk": None, "quiet": True, "JSONOutput": False}
    for name, value in (settings | {"exportFile": str(tmp_path / "official.json")}).items():
        monkeypatch.setattr(official.args, name, value)
    predictions = [official.getPrediction(official.args, truth) for truth in truths]
    theirs = official.evaluateImgLists(predictions, truths, official.args)["averageScoreClasses"]
    arguments = ("evaluate", tmp_path / "pred", "--truth", dataset, "--subsets", subset)
    assert 0.1 < theirs < 0.9
    assert metrics(cli, tmp_path / "ours.json", *arguments)[f"{subset}_miou_valid"] == pytest.approx(
        theirs, 1e-12
    )


def test_smiyc_marks_unknown_objects_and_keeps_every_pixel(cli, export, dataset, tmp_path):
    assert export("smiyc").status == 0
    out, track = tmp_path / "export", tmp_path / "export/dataset_ObstacleTrack"
    (tmp_path / "scores").mkdir()
    assert {key.split("/")[0] for key in names(out)} == {"bravo_synobjs", "bravo_mixed"}
    for row, maps, objects in frames(dataset, "synobjs", "mixed"):
        name = names(out)[row.key]
        expected = np.where((maps["labels"] == 255) | (maps["mask"] == 1), 255, 0)
        for item, shown in objects:
            expected[shown & (item.train_id is None)] = 1
        assert (pixels(track / f"labels_masks/{name}_labels_semantic.png") == expected).all()
        assert (pixels(track / f"images/{name}.webp") == maps["image"]).all()
        np.save(tmp_path / f"scores/{name}.npy", (expected == 1).astype(np.float32))
    scores = metrics(cli, tmp_path / "a.json", "anomaly", tmp_path / "scores", "--truth", out)
    assert {key.lower(): value for key, value in scores.items()}["auroc"] == 1


def test_pycocotools_reads_the_objects(export, dataset, tmp_path):
    assert export("coco").status == 0
    out = tmp_path / "export"
    coco = COCO(out / "annotations.json")
    by_name = {image["file_name"]: image["id"] for image in coco.imgs.values()}
    assert [coco.cats[number]["name"] for number in (1, 20, 26)] == ["armchair", "polar bear", "zebra"]
    for row, maps, objects in frames(dataset, "synobjs", "mixed"):
        name = names(out)[row.key]
        assert (pixels(out / "images" / name) == maps["image"]).all()
        visible = [(item, shown) for item, shown in objects if shown.any()]
        for annotation, (item, shown) in zip(coco.imgToAnns[by_name[name]], visible, strict=True):
            rows, columns = np.nonzero(shown)
            assert coco.cats[annotation["category_id"]]["name"] == item.class_name
            assert (coco.annToMask(annotation) == shown).all() and annotation["area"] == len(rows)
            assert annotation["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
    assert len(coco.anns) > len(coco.imgs) == 7


def test_a_sweep_is_exported_level_by_level_without_excluded_frames(export, source, tmp_path):
    generate("synrain", source, tmp_path / "sweep", sweep=[0, 2], workers=1)
    (tmp_path / "rejected.txt").write_text("testville_000000_000001\n")
    assert export("bravo", "--exclude", tmp_path / "rejected.txt", dataset=tmp_path / "sweep").status == 0
    for level in (0, 2):
        assert [key[-1] for key in sorted(names(tmp_path / f"export/severity-{level}"))] == ["0", "2"]
    outcome = export("coco", dataset=tmp_path / "sweep", out=tmp_path / "coco")
    assert outcome.status == 2 and "no frames with objects" in outcome.err


def test_altered_files_are_all_named_and_nothing_is_left(export, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    first, second = sorted(copy.glob("truth/bravo_synrain/*/*invIds.png"))[1:]
    Image.fromarray(1 - pixels(first)).save(first)
    second.unlink()
    outcome = export("bravo", dataset=copy)
    assert outcome.status == 2 and first.name in outcome.err and second.name in outcome.err
    assert not (tmp_path / "export").exists()


def test_a_wrong_or_missing_source_is_refused(cli, export, dataset, tmp_path):
    assert "--source" in cli("export", dataset, "--format", "cityscapes", "--out", tmp_path / "export").err
    assert "lacks" in export("cityscapes", source=write_source(tmp_path / "few", 1, SHAPE)).err
    assert "other labels" in export("cityscapes", source=write_source(tmp_path / "small", 3)).err
    assert not (tmp_path / "export").exists()


def test_used_folders_and_inputs_are_not_written_to(export, dataset, source, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = [snapshot(folder) for folder in (tmp_path, dataset, source)]
    for out in (tmp_path, tmp_path / "notes.txt", dataset / "coco", source / "coco"):
        assert export("coco", out=out).status == 2
    assert [snapshot(folder) for folder in (tmp_path, dataset, source)] == before
