"""The fitted horizon against the one that a street was drawn with."""

import cv2
import numpy as np
import pytest

from corruptions.core.classes import BUILDING, ROAD, SIDEWALK, VOID
from corruptions.formats.cameras import CITYSCAPES_CAMERA
from tests.streets import street

SHAPE = (512, 1024)
HORIZON = 213.25


def horizon(labels, image=None):
    return CITYSCAPES_CAMERA.for_scene(labels, image).horizon_v


def test_a_stated_horizon_stays_where_the_street_agrees_or_says_nothing():
    labels = np.full(SHAPE, BUILDING, np.uint8)
    assert horizon(street(0, SHAPE).labels) == horizon(labels) == HORIZON
    labels[235:] = ROAD  # It ends at a wall 60 m away.
    assert horizon(labels) == HORIZON


@pytest.mark.parametrize(("first", "last"), [(0, 400), (112, 512), (56, 456)])
def test_the_usual_crops_keep_the_very_horizon(first, last):
    assert horizon(street(0, SHAPE).labels[first:last]) + first == pytest.approx(HORIZON)


@pytest.mark.parametrize("lower_px", [-60, -15, 15, 120])
def test_another_cameras_horizon_is_found_above_or_below(lower_px):
    labels = np.pad(street(0, SHAPE).labels, ((120, 120), (0, 0)), "edge")[120 - lower_px :][: SHAPE[0]]
    assert horizon(labels) == pytest.approx(HORIZON + lower_px, abs=2)


def test_stray_labels_and_a_rising_sidewalk_do_not_move_it():
    labels = street(0, SHAPE).labels.copy()
    labels[:3], labels[150:260, :100] = ROAD, SIDEWALK
    assert horizon(labels) == HORIZON


@pytest.mark.parametrize("row", [130, 370])
def test_without_labels_it_lies_where_the_streets_lines_meet(row):
    image, void = np.full((*SHAPE, 3), 90, np.uint8), np.full(SHAPE, VOID, np.uint8)
    assert horizon(void, image) == HORIZON
    for across in (-900, -400, 350, 1100):
        cv2.line(image, (540, row), (540 + across, row + 400), (230, 230, 230), 4, cv2.LINE_AA)
    assert horizon(void, image) == pytest.approx(row, abs=6)
