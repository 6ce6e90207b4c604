"""The review page's gallery and viewer, in Chromium and Firefox."""

import shutil

import numpy as np
import pytest

from corruptions.audit.pictures import COLOURS
from corruptions.core.classes import COLOUR_OF_TRAIN_ID
from corruptions.report.review import write_review
from tests.audit.helpers import (
    BEAR,
    SHAPE,
    audit,
    clean_street,
    disc,
    edit,
    file_of,
    only,
    rain_key,
    read,
    with_drops,
    write,
)

Keys = pytest.importorskip("selenium.webdriver").Keys
from tests.audit.browsers import PHONE, until  # noqa: E402

pytestmark = pytest.mark.slow
WRONG = rain_key(1)


@pytest.fixture
def faulty(dataset):
    edit(file_of(dataset, WRONG, "mask"), np.fliplr)
    return dataset


@pytest.fixture
def page(review, faulty, source):
    return review(faulty, source)


def in_view(picture, seen, scale, centre=(SHAPE[1] / 2, SHAPE[0] / 2)):
    """Both cut to the part that they share: a picture enlarged about a point, and what the screen has."""
    left, top = (int(np.floor(seen.shape[1 - i] / 2 - centre[i] * scale + 0.5)) for i in (0, 1))
    rows = np.arange(max(top, 24), min(top + scale * picture.shape[0], seen.shape[0]))  # Below the tags.
    columns = np.arange(max(left, 0), min(left + scale * picture.shape[1], seen.shape[1]))
    return picture[np.ix_((rows - top) // scale, (columns - left) // scale)], seen[np.ix_(rows, columns)]


def assert_in_view(*arguments):
    np.testing.assert_array_equal(*in_view(*arguments))


def test_filters_order_counts_and_charts(page):
    assert page.names() == [WRONG, BEAR, rain_key(0)]
    assert len(page.texts("#charts svg")) == 3
    for name, value, expected in (
        ("subset", "synrain", [WRONG, rain_key(0)]),
        ("class", "polar bear", [BEAR]),
        ("finding", "hidden-left-valid", [WRONG]),
        ("finding", "no finding", [BEAR, rain_key(0)]),
        ("order", "name", [BEAR, rain_key(0), WRONG]),
        ("order", "smallest-object", [BEAR, WRONG, rain_key(0)]),
        ("order", "smallest-share", [BEAR, WRONG, rain_key(0)]),
        ("order", "largest-share", [WRONG, rain_key(0), BEAR]),
    ):
        page.choose(name, value)
        assert page.names() == expected
        assert len(page.texts("#charts circle")) == (BEAR in expected)
        page.choose(name, "")
    page.choose("finding", "no finding")
    assert page.texts("#subset option") == ["all", "synobjs (1)", "synrain (1)"]
    page.click("#charts circle")
    assert page.text("#frame-name") == BEAR


def test_history_keeps_filters_and_closes_the_viewer(page, tmp_path):
    page.choose("subset", "synrain")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.driver.get((tmp_path / "other.html").as_uri())
    page.driver.back()
    assert (page.find("#subset").get_property("value"), page.names()) == ("synrain", [WRONG, rain_key(0)])
    for close in (page.driver.back, page.close_viewer):
        page.view()
        page.press(Keys.RIGHT)
        page.settle()
        close()
        until(lambda: page.texts(".card:focus .name"), [rain_key(0)])
        assert not page.shows("#viewer")
    page.view(2)
    page.driver.refresh()
    assert page.shows("#viewer") and page.text("#frame-name") == rain_key(0)


@pytest.mark.parametrize("packed", [False, True])
def test_zoom_shows_the_files_own_pixels(review, faulty, source, tmp_path, packed):
    image, clean = read(file_of(faulty, WRONG, "image")), clean_street(1)[0]
    if packed:
        source = shutil.make_archive(tmp_path / "scenes", "zip", source)
        dataset = shutil.make_archive(tmp_path / "frames", "gztar", faulty)
    else:
        dataset = faulty.rename(tmp_path / "50% of #1? é")
    page = review(dataset, source)
    page.view()
    page.press("mf1")
    assert_in_view(image, page.seen(), 1)
    page.press("+++")
    assert_in_view(image, page.seen(), 8)
    page.actions().drag_and_drop_by_offset(page.find("#main-canvas"), -160, 80).perform()
    page.press(Keys.LEFT, holding=Keys.SHIFT)
    centre = (256 + 20 - 12.5, 128 - 10)
    assert_in_view(image, page.seen(), 8, centre)
    page.press("c")
    assert_in_view(clean, page.seen(), 8, centre)
    page.press("s+++")
    assert_in_view(image, page.seen(), 64, centre)
    assert_in_view(clean, page.seen("#clean-canvas"), 64, centre)
    assert page.text("#zoom") == "6400%" and not page.shows("#reduced") and not page.shows("#gone")


def test_mask_labels_and_wrong_pixels_lie_on_their_pixels(review, faulty, source):
    result = audit(faulty, source, pictures=True)
    page = review(result)
    page.view()
    page.press("mf1+")
    plain = page.seen().astype(int)

    def assert_tinted(pixels, seen, colour, opacity):
        (inside, before), (_, after) = in_view(pixels, plain, 2), in_view(pixels, seen, 2)
        expected = before + opacity * (np.array(colour) - before)
        assert inside.sum() > 1000 and np.abs(after - expected)[inside].max() < 3

    page.press("m")
    mask, seen = read(file_of(faulty, WRONG, "mask")) > 0, page.seen()
    assert_tinted(mask, seen, COLOURS["mask"], 0.12)
    inside, changed = in_view(mask, (seen != plain).any(axis=2), 2)
    beside = np.any([np.roll(inside, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    np.testing.assert_array_equal(changed, inside | beside)
    page.press("mf")
    seen = page.seen()
    for check in ("hidden-left-valid", "untouched-marked-invalid"):
        assert_tinted(only(result, check).pixels(SHAPE[::-1]), seen, COLOURS[check], 0.3)
    page.press("fl")
    assert_tinted(clean_street(1)[1] == 0, page.seen(), COLOUR_OF_TRAIN_ID[0], 0.5)


def test_the_wheel_zooms_about_the_pixel_that_is_named(page):
    from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

    page.view(2)
    page.press("1")
    page.settle()
    canvas = page.find("#main-canvas")
    page.actions().move_to_element_with_offset(canvas, 0, 50).perform()
    assert page.text("#pixel").endswith(" · invalid · road")
    page.press("+++")
    page.settle()
    page.actions().move_to_element_with_offset(canvas, 204, 100).perform()
    named = page.text("#pixel")
    assert named.startswith("column 281, row 140 · valid")
    page.actions().scroll_from_origin(ScrollOrigin.from_element(canvas, 204, 100), 0, -240).perform()
    until(lambda: page.text("#zoom") != "800%")
    page.actions().move_to_element_with_offset(canvas, 205, 100).perform()
    assert page.text("#pixel") == named


def test_without_the_files_it_says_so_and_still_has_sharp_close_ups(review, faulty, source):
    image, result = read(file_of(faulty, WRONG, "image")), audit(faulty, source, pictures=True)
    shutil.rmtree(faulty)
    page = review(result)
    until(lambda: page.shows("#gone"))
    page.view()
    assert page.shows("#reduced") and f"dataset/images/{WRONG}" in page.text("#reduced")
    assert len(page.texts("#findings canvas")) == 2
    page.press("mfn")
    x, y, width, height = result.findings[0].close_up.box_xywh
    margins = np.array(page.seen().shape[1::-1]) / 8  # The view stays inside the frame.
    centre = np.clip((x + width / 2, y + height / 2), margins, SHAPE[::-1] - margins)
    assert page.text("#zoom") == "400%"
    page.press("+")
    assert_in_view(image, page.seen(), 8, centre)


def test_beside_another_dataset_it_says_so_and_shows_its_own_copy(review, faulty, source):
    image, result = read(file_of(faulty, WRONG, "image")), audit(faulty, source, pictures=True)
    write(file_of(faulty, WRONG, "image"), other := with_drops(clean_street(1)[0], disc(300, 60, 30)))
    page = review(result)
    page.view()
    page.press("mf1")

    def warns():
        return (page.seen()[-4, 4] == (0xE8, 0xB6, 0x4C)).all()

    own, seen = in_view(image, page.seen(), 1)
    differs = np.abs(own - in_view(other, page.seen(), 1)[0].astype(int)).max(axis=2) > 30
    assert warns() and differs.sum() > 1000 and np.abs(own - seen.astype(int))[differs].mean() < 4
    page.press("c")  # The clean scene's file is the same as before.
    assert not warns()
    assert_in_view(clean_street(1)[0], page.seen(), 1)
    page.press("c" + Keys.RIGHT)
    assert not warns()


def test_a_page_in_a_linked_folder_finds_its_files_by_either_path(page, faulty, tmp_path):
    (real := tmp_path / "far/away").mkdir(parents=True)
    (link := tmp_path / "link").symlink_to(real)
    write_review(audit(faulty, pictures=True), link / "review.html", "dataset")
    for folder in (real, link):
        page.open(folder / "review.html").view()
        assert not page.shows("#reduced") and not page.shows("#gone")


def test_the_class_filter_keeps_frames_without_a_mask_and_empty_filters_can_be_cleared(review, dataset):
    edit(file_of(dataset, BEAR, "mask"), np.zeros_like)
    page = review(dataset)
    page.choose("class", "polar bear")
    assert page.names() == [BEAR] and not page.shows("#nothing")
    page.choose("subset", "synrain")
    assert page.names() == [] and page.shows("#nothing")
    page.click("#clear-filters")
    assert len(page.names()) == 3 and not page.shows("#nothing") and page.driver.current_url.endswith("#")


def test_a_sweeps_cards_show_their_level_and_a_new_order_starts_at_its_top(review, dataset):
    result = audit(dataset, pictures=True)
    levels = [result.datasets[0].model_copy(update={"name": f"severity-{n}"}) for n in range(1, 21)]
    page = review(result.model_copy(update={"datasets": tuple(levels)}))
    page.run("scrollTo(0, 1500)")
    page.choose("order", "name")
    assert page.texts(".card .level")[:2] == ["severity-1", "severity-2"]
    on_top = """
        const level = document.querySelector(".card .level"), box = level.getBoundingClientRect();
        return document.elementFromPoint(box.right - 2, box.top + 4) === level"""
    assert page.run(on_top)


def test_the_clean_view_says_what_it_is_and_brackets_work_with_alt(page):
    page.view()
    page.press("c" + Keys.RIGHT)
    page.settle()
    assert page.text("#frame-name") == BEAR and page.shows("#clean-tag") and not page.shows("#frame-tag")
    page.press("[", holding=Keys.ALT)
    page.actions().key_down(Keys.CONTROL).key_down(Keys.ALT).send_keys("[").perform()
    page.actions().key_up(Keys.ALT).key_up(Keys.CONTROL).perform()
    page.settle()
    assert page.find("#wipe").get_property("value") == "90" and page.shows("#frame-tag")


def test_a_phone_shows_the_whole_summary_and_little_of_the_filters(page):
    page.resize(PHONE)
    overflow = "return [...document.querySelectorAll(arguments[0])].map((e) => e.scrollWidth - e.clientWidth)"
    assert not any(page.run(overflow, "html, .panel"))
    assert page.find("nav").rect["height"] < PHONE[1] / 12
    page.click("#open-filters")
    page.choose("subset", "synobjs")
    page.click("#open-filters")
    page.view()
    assert not any(page.run(overflow, "#viewer")) and page.seen().shape[1] > 350


def test_names_stay_text(review, dataset):
    name = "<script>alert(1)<!--<img src=x onerror=alert(2)>"
    for tree in ("images", "truth"):
        (dataset / tree / "bravo_synobjs/polar bear").rename(dataset / tree / "bravo_synobjs" / name)
    (dataset / "images" / f"{name}.txt").touch()
    page = review(dataset, title=f"</title></script>{name}")
    assert name in page.text("h1") and name in page.text("#loose")
    page.choose("class", name)
    page.view()
    page.press("r")
    page.close_viewer()
    page.click("#open-list")
    assert [page.text("#frame-name")] == page.names("#listed") == [f"bravo_synobjs/{name}/0"]


def test_frames_that_cannot_be_read_still_open(review, dataset):
    for role in ("image", "labels", "mask"):
        file_of(dataset, BEAR, role).write_bytes(b"")
    page = review(dataset)
    page.view()
    assert len(page.texts("#findings li")) == 3


def test_a_full_dataset_grows_only_as_it_is_scrolled_and_zooms_alike(review, dataset):
    result = audit(dataset, pictures=True)
    [level] = result.datasets
    frames = tuple(level.frames[i % 3].model_copy(update={"key": f"bravo_x/{i}"}) for i in range(1793))
    page = review(result.model_copy(update={"datasets": (level.model_copy(update={"frames": frames}),)}))
    first = len(page.names())
    assert first < 100
    page.run("scrollTo(0, 1e6)")
    until(lambda: len(page.names()) > first)
    page.view(first + 1)
    page.press(Keys.END)
    page.settle()
    page.press("m1+")
    assert page.text("#position") == "1793 of 1793"
    assert_in_view(read(file_of(dataset, level.frames[1792 % 3].key, "image")), page.seen(), 2)
    page.close_viewer()
    assert page.texts(".card:focus .name") == ["bravo_x/1792"] and len(page.texts(".card img")) < 400
