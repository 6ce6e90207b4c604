import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from corruptions.core.arrays import pixel_digest
from corruptions.core.classes import CAR, ROAD, SKY, VOID
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.demo import predict_street, write_streets
from corruptions.demo.photograph import choose_weather
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.generation.job import Job
from corruptions.render.materials import metal
from corruptions.render.mesh import mesh_of
from corruptions.render.shapes import polygon
from corruptions.render.tracer import Tracer

SHAPE = (512, 1024)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The first street, written as files and read back with its camera, disparity and instances."""
    [name] = write_streets(folder := tmp_path_factory.mktemp("streets"), 1, workers=1)
    return Job("bravo-calibrated", folder).read(name)


def test_the_tracer_agrees_with_solving_for_every_triangle():
    rng = np.random.RandomState(0)
    corners = np.float64(np.float32(rng.uniform(-4, 4, (300, 1, 3)) + rng.uniform(-1, 1, (300, 3, 3))))
    origins, directions = rng.uniform(-4, 4, (200, 3)), rng.normal(size=(200, 3))
    edges = np.broadcast_to(corners[:, 1:] - corners[:, :1], (200, 300, 2, 3))
    systems = np.concatenate([edges, np.broadcast_to(-directions[:, None, None], (200, 300, 1, 3))], axis=2)
    solved = np.linalg.solve(systems.swapaxes(2, 3), (origins[:, None] - corners[:, 0])[..., None])
    a, b, distance = np.moveaxis(solved[..., 0], 2, 0)
    nearest = np.where((a >= 0) & (b >= 0) & (a + b <= 1) & (distance > 1e-3), distance, np.inf).min(axis=1)
    tracer, hit = Tracer(mesh_of([polygon(corners, metal())])), np.isfinite(nearest)
    assert 50 < hit.sum() < 190
    assert tracer.cast(origins.T, directions.T).distance[hit] == pytest.approx(nearest[hit])
    assert ((tracer.cast(origins.T, directions.T, any_hit=True).face >= 0) == hit).all()


def test_streets_have_the_same_bits_everywhere(scene):
    arrays = [scene.image, scene.label_ids, scene.instances, scene.disparity]
    assert [pixel_digest(array)[:8] for array in arrays] == ["ed46e24e", "78d29473", "5a71c488", "c7282d8d"]


def test_the_roads_depth_is_what_the_camera_file_implies(scene):
    rows, columns = np.nonzero((scene.labels == ROAD) & (np.arange(SHAPE[0]) > 260)[:, None])
    assert len(rows) > 0.25 * scene.labels.size
    assert scene.camera.horizon_v == pytest.approx(DEFAULT_CAMERA.scaled_to(SHAPE).horizon_v, abs=0.1)
    measured_m = scene.camera.depth_at_unit_disparity_m * 256 / (scene.disparity[rows, columns] - 1.0)
    assert measured_m == pytest.approx(scene.camera.ground_point(columns, rows)[1], rel=0.02)


def test_the_first_street_reads_as_sunny_and_the_fourth_is_overcast(scene):
    assert scene.light.sunny > 0.9
    assert [choose_weather(n, Rng(n)).light.sun_share > 0 for n in range(4)] == [True, True, True, False]


def test_labels_and_instances_follow_cityscapes(scene):
    assert len(np.unique(scene.labels)) >= 12
    assert (scene.label_ids[-1, 100:-100] == 1).all() and (scene.labels[-1, 100:-100] == VOID).all()
    assert scene.image[scene.labels == SKY].mean() > 180
    things = scene.instances >= 1000
    assert (np.where(things, scene.instances // 1000, scene.instances) == scene.label_ids).all()
    assert (things == (scene.label_ids >= 24)).all()
    assert len(np.unique(scene.instances[scene.labels == CAR])) >= 5


def test_the_predictor_reads_a_street_that_it_was_not_fitted_on(scene):
    classes, confidence = predict_street(scene.image)
    known = scene.labels != VOID
    right = (classes == scene.labels)[known]
    assert right.mean() > 0.85
    assert roc_auc_score(right[::13], confidence[known][::13]) > 0.8
    assert (predict_street(scene.image[:, ::-1])[0] == scene.labels)[known].mean() < 0.7


def test_the_predictor_doubts_what_it_has_never_seen(scene):
    image, unknown = scene.image.copy(), np.zeros(SHAPE, bool)
    unknown[300:420, 420:560] = True
    image[unknown] = (170, 90, 40)
    _, confidence = predict_street(image)
    alarms, found, _ = roc_curve(unknown.ravel()[::7], -confidence.ravel()[::7].astype(int))
    assert alarms[np.argmax(found >= 0.95)] < 0.3


def test_the_predictor_takes_any_size_but_only_bytes():
    classes, confidence = predict_street(np.zeros((32, 64, 3), np.uint8))
    assert classes.shape == confidence.shape == (32, 64) and confidence.dtype == np.uint16
    with pytest.raises(InputError):
        predict_street(np.zeros((32, 64, 3)))
