"""Counting road users, on scenes small enough to work out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from corruptions.core.classes import BICYCLE, BUILDING, CAR, PERSON, RIDER, ROAD, TRUCK, VOID
from corruptions.evaluation.road_users.census import surveyed, take_census
from corruptions.evaluation.road_users.crossings import crossing
from corruptions.evaluation.road_users.sightings import Fate, count_users, fates
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.formats.sources import find_scenes
from corruptions.scene.scene import Scene
from tests.streets import draw_street, write_source

SHAPE = (256, 512)  # A quarter of the reference size: 7 px count, a phantom has 25, and the margin is 4.
CLEAR = np.zeros(SHAPE, bool)


def census_of(labels, instances=None):
    image, camera = np.zeros((*SHAPE, 3), np.uint8), DEFAULT_CAMERA.scaled_to(SHAPE)
    return take_census(Scene(id="a/b", image=image, labels=labels, instances=instances, camera=camera))


def empty_street():
    labels = np.full(SHAPE, BUILDING, np.uint8)
    labels[110:] = ROAD
    return labels


def test_instances_tell_apart_what_touches_and_join_what_a_pole_divides():
    labels, instances = empty_street(), np.zeros(SHAPE, np.uint16)
    labels[100:130, 10:30] = PERSON
    instances[100:130, 10:20], instances[100:130, 20:30] = 24000, 24001
    labels[110:130, 100:120] = labels[110:130, 124:140] = CAR
    instances[110:130, 100:120] = instances[110:130, 124:140] = 26000
    labels[105:115, 300:330], instances[105:115, 300:330] = PERSON, 24  # A crowd.
    labels[108:110, 400:403], instances[108:110, 400:403] = BICYCLE, 33000

    named = census_of(labels, instances)
    assert named.users["box_xywh"].tolist() == [
        [10, 100, 10, 30],
        [20, 100, 10, 30],
        [100, 110, 40, 20],
        [300, 105, 30, 10],
    ]
    assert named.users["pixels"].tolist() == [300, 300, 720, 300]
    assert named.users["instance"].tolist() == [True, True, True, False]
    assert named.too_small == (0, 1)

    regions = census_of(labels).users
    assert regions["pixels"].tolist() == [600, 300, 400, 320] and not regions["instance"].any()


@pytest.mark.parametrize(
    ("rows_found", "rows_found_when_clean", "rows_masked", "fate"),
    [
        (10, 20, 0, Fate.FOUND),
        (10, 0, 20, Fate.FOUND),
        (9, 9, 0, Fate.MISSED),
        (9, 9, 20, Fate.MISSED),
        (9, 10, 10, Fate.LOST),
        (9, 10, 11, Fate.HIDDEN),
        (0, None, 0, Fate.LOST),
        (0, None, 20, Fate.HIDDEN),
    ],
)
def test_the_fate_of_a_person_twenty_rows_tall(rows_found, rows_found_when_clean, rows_masked, fate):
    def predicted(rows):
        prediction = empty_street()
        prediction[100:120, 50:60] = TRUCK  # Of the other group.
        prediction[100 : 100 + rows, 50:60] = RIDER  # Another class of its own group.
        return prediction

    labels, invalid = empty_street(), CLEAR.copy()
    labels[100:120, 50:60] = PERSON
    invalid[100 : 100 + rows_masked] = True
    clean = None if rows_found_when_clean is None else predicted(rows_found_when_clean)
    assert fates(count_users(census_of(labels), predicted(rows_found), invalid, clean=clean).users) == [fate]


def test_phantoms_stand_on_free_road_and_are_no_specks_or_loose_outlines():
    labels = empty_street()
    labels[120:150, 100:150], labels[240:] = CAR, VOID
    prediction, inserted = labels.copy(), CLEAR.copy()
    prediction[116:154, 96:154] = CAR  # The car, 4 px too large.
    prediction[237:] = CAR  # The bonnet.
    prediction[20:60, 20:60] = PERSON  # On a wall.
    prediction[200:204, 20:26] = PERSON  # 24 px.
    prediction[200:205, 40:45] = PERSON
    prediction[200:210, 300:320] = prediction[200:210, 400:410] = TRUCK
    [counts] = count_users(census_of(labels), prediction, ~CLEAR).frame
    assert (counts["phantoms"].tolist(), counts["phantom_cells"].tolist()) == ([1, 2], [25, 300])
    assert counts["free_cells"] == 126 * 512 - 38 * 58

    inserted[200:210, 300:320] = True  # To take an obstacle for a truck is no phantom.
    assert count_users(census_of(labels), prediction, CLEAR, inserted=inserted).frame[
        "phantoms"
    ].tolist() == [[1, 1]]


def test_a_model_that_sees_cars_everywhere_is_shown_up_by_its_phantoms():
    labels = empty_street()
    labels[120:150, 100:150] = CAR
    sighting = count_users(census_of(labels), np.full(SHAPE, CAR, np.uint8), CLEAR)
    assert fates(sighting.users) == [Fate.FOUND]
    assert sighting.frame["phantom_cells"][0, 1] == sighting.frame["free_cells"][0]


def test_a_street_without_road_users():
    sighting = count_users(census_of(empty_street()), empty_street(), CLEAR, clean=empty_street())
    assert sighting.users.size == sighting.frame["phantoms"].sum() == 0


@pytest.mark.parametrize(("calibrated", "tolerance"), [(True, 0.005), (False, 0.25)])
def test_distances_come_from_stereo_where_there_is_some(tmp_path, calibrated, tolerance):
    [files] = find_scenes([write_source(tmp_path, 1, SHAPE, calibrated=calibrated)]).values()
    users = take_census(surveyed(files)).users
    _, ids, _, disparity = draw_street(0, SHAPE)
    drawn_m = [2262.52 * 0.21 * 256 / (disparity[ids == label][0] - 1) for label in (24, 26)]
    assert users["train_id"].tolist() == [PERSON, CAR]
    assert users["by_stereo"].tolist() == [calibrated] * 2
    assert_allclose(users["distance_m"], drawn_m, rtol=tolerance)


def test_a_crossing_is_the_first_and_never_beyond_the_levels():
    shares = np.array([[0, 0.2, 0.8, 0.1], [0.6, 0.7, 0.8, 0.9], [0, 0.1, 0.2, 0.49], [0, np.nan, 1, 1]]).T
    assert_allclose(crossing([0, 1, 3, 5], shares, 0.5), [2, 0, np.inf, np.nan])
