import numpy as np
import pytest
from PIL import Image

from corruptions.core import classes
from corruptions.core.errors import InputError
from corruptions.formats.manifest import read_manifest
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from tests.effects.world.objects.stage import SHAPE
from tests.streets import write_source


@pytest.fixture
def source(tmp_path):
    return write_source(tmp_path / "source", 4, SHAPE, calibrated=True)


def frames_of(source, **options):
    job = Job(load_recipe("controls", **options), source)
    for planned in job.plan(workers=1):
        scene = job.read(planned.scene)
        steps = job.renderer.sample(scene, planned)
        yield scene, job.renderer.assets(steps, 3), job.renderer.render(scene, steps, 3)[0]


def test_controls_have_true_labels_and_stay_valid(source):
    seen = []
    for scene, (use,), frame in frames_of(source):
        (found,) = frame.objects
        seen.append(found.class_name)
        assert found.train_id == classes.CLASS_NAMES.index(found.class_name)
        assert not use.name.startswith(scene.id)
        assert not frame.invalid.any()
        assert np.count_nonzero(frame.owners) == found.visible_px > 200
        np.testing.assert_array_equal(frame.labels, np.where(frame.owners, found.train_id, scene.labels))
        # The streets' cars are blue and their people red.
        red, _, blue = np.median(frame.image[frame.owners > 0], axis=0)
        assert (blue > red) == (found.class_name == "car")
    assert seen == ["car", "person"] * 2


def test_they_go_through_the_same_settings_as_unknown_objects():
    own = {"classes", "sizes"}
    controls, unknown = load_recipe("controls").effects["controls"], load_recipe("synobjs").effects["objects"]
    assert controls.model_dump(exclude=own) == unknown.model_dump(exclude=own)


def test_one_scene_with_instances_supplies_the_others(source):
    keep, *others = sorted(source.rglob("*_instanceIds.png"))
    for path in others:
        path.unlink()
    frames = list(frames_of(source))
    assert len(frames) == 4
    for scene, (use,), _ in frames:
        assert keep.name[:23] in use.name
        assert keep.name[:23] not in scene.id


def test_a_hidden_instance_is_not_used(source):
    for path in source.rglob("*_instanceIds.png"):
        instances = np.array(Image.open(path))
        rows, columns = np.nonzero(instances == 26000)
        bollard = np.s_[rows.min() + 8 : rows.max() + 9, columns.min() + 15 : columns.min() + 20]
        for file, dtype in (
            (path, np.uint16),
            (path.with_name(path.name.replace("instance", "label")), np.uint8),
        ):
            values = np.array(Image.open(file)).astype(dtype)
            values[bollard] = 17
            Image.fromarray(values).save(file)
    assert Job("controls", source).header().subsets["controls"].classes_without_asset == ("car",)


def test_a_source_without_instances_is_refused(tmp_path, cli):
    outcome = cli("generate", "controls", "--source", write_source(tmp_path / "s"), "--out", tmp_path / "out")
    assert outcome.status == 2
    assert "instanceIds" in outcome.err


def test_a_class_without_instances_is_refused(source):
    overrides = ["effects.controls.classes=[sky]", "effects.controls.sizes.sky={height_m: 1, length_m: 1}"]
    with pytest.raises(InputError, match="may name only person"):
        list(frames_of(source, overrides=overrides))


def test_controls_are_written_with_layers_and_replay(source, tmp_path, cli):
    inputs = ("--source", source, "--workers", 1)
    assert cli("generate", "controls", *inputs, "--limit", 2, "--out", tmp_path / "out").status == 0
    assert all("layers" in row.digests for row in read_manifest(tmp_path / "out").frames)
    assert cli("generate", tmp_path / "out/manifest.json", *inputs, "--out", tmp_path / "again").status == 0
