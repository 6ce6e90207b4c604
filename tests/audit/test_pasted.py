import numpy as np

from corruptions.audit.labels import relabelled_things
from corruptions.audit.pasted import unmarked_pixels
from corruptions.core.classes import CAR


def test_darkness_all_round_a_mask_is_no_shadow_but_darkness_below_and_beside_it_may_be():
    clean, mask = np.full((120, 160, 3), 120, np.uint8), np.zeros((120, 160), np.bool_)
    mask[30:80, 50:100] = True
    shaded, larger = clean.copy(), clean.copy()
    shaded[30:110, 20:130] = larger[18:92, 38:112] = 50
    assert not unmarked_pixels(shaded, clean, mask).any()
    found = unmarked_pixels(larger, clean, mask)
    assert found[26, 70] and found[84, 70] and not (found & mask).any()


def test_a_car_pasted_before_the_scenes_cars_is_taken_whole():
    scene = np.zeros((40, 80), np.uint8)
    scene[10:20, 10:30] = scene[10:20, 60:70] = CAR
    labels = scene.copy()
    labels[10:30, 10:30] = CAR
    pasted = relabelled_things(labels, scene)
    assert pasted[10:30, 10:30].all() and pasted.sum() == 400


def test_a_leafs_tip_belongs_to_its_plant_though_the_blade_fades_but_a_thing_apart_does_not():
    clean, mask = np.full((120, 160, 3), 60, np.uint8), np.zeros((120, 160), np.bool_)
    mask[10:110, 20:60] = True
    image = clean.copy()
    image[mask] = image[50, 60:68] = image[49:53, 78:84] = 80
    assert not unmarked_pixels(image, clean, mask).any()
    image[20:24, 98:104] = 80
    assert np.array_equal(np.argwhere(unmarked_pixels(image, clean, mask))[[0, -1]], [[20, 98], [23, 103]])
