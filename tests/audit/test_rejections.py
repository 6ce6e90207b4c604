"""The list of rejections, in Chromium and Firefox: never lost, and read as `--exclude` reads it."""

import hashlib
import json
import shutil

import numpy as np
import pytest

from corruptions.core.errors import InputError
from corruptions.formats.frame_lists import read_frame_list
from corruptions.formats.manifest import read_manifest
from corruptions.formats.submissions import write_prediction
from corruptions.formats.truth import find_truth
from corruptions.generation.generate import generate
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from tests.audit.helpers import BEAR, SHAPE, audit, edit, file_of, rain_key
from tests.streets import scene_name

Keys = pytest.importorskip("selenium.webdriver").Keys
from tests.audit.browsers import until  # noqa: E402

pytestmark = pytest.mark.slow
FIRST, SECOND = rain_key(0), rain_key(1)


@pytest.fixture(scope="module")
def generated(source, tmp_path_factory):
    root = tmp_path_factory.mktemp("generated")
    for name, limit in (("whole", None), ("partial", 2)):
        generate("bravo", source, root / name, only=Filter(limit=limit), workers=1)
    shutil.copytree(root / "whole", root / "bare", ignore=shutil.ignore_patterns("manifest.json"))
    return root


def toggle(page, key):
    page.view(page.names().index(key) + 1)
    page.press("r")
    page.close_viewer()


def test_two_tabs_share_one_list(review, dataset):
    page = review(dataset)
    driver, url, first_tab = page.driver, page.driver.current_url, page.driver.current_window_handle
    driver.switch_to.new_window("tab")
    driver.get(url)
    second_tab = driver.current_window_handle
    for tab, key in ((first_tab, FIRST), (second_tab, BEAR), (first_tab, SECOND)):
        driver.switch_to.window(tab)
        toggle(page, key)
    driver.switch_to.window(second_tab)
    until(page.rejected, {FIRST, SECOND, BEAR})
    page.click("nav .undo")
    driver.close()
    driver.switch_to.window(first_tab)
    until(page.rejected, {FIRST, SECOND})
    driver.refresh()
    assert page.rejected() == {FIRST, SECOND}


def test_no_click_loses_earlier_work(review, dataset):
    page = review(dataset)
    toggle(page, FIRST)
    page.choose("subset", "synrain")
    page.click("#count")
    page.actions().double_click(page.find("#reject-shown")).perform()
    assert page.rejected() == {FIRST, SECOND}
    page.press("z", holding=Keys.CONTROL)
    assert page.rejected() == {FIRST}
    page.choose("verdict", "rejected")
    page.click("#keep-shown")
    assert page.names() == []
    page.driver.refresh()
    page.click("nav .undo")
    assert page.rejected() == {FIRST}


def test_counts_follow_a_frame_that_is_kept(review, dataset):
    page = review(dataset)
    page.click("#reject-shown")
    page.choose("verdict", "rejected")
    toggle(page, FIRST)
    assert page.names() == [BEAR, SECOND] and page.text("#count").startswith("2 of 3 frames")
    assert page.texts("#verdict option") == ["all", "kept (1)", "rejected (2)"]
    assert page.texts("#subset option") == ["all", "synobjs (1)", "synrain (1)"]


def test_the_keyboard_goes_on_through_the_kept_frames_and_undo_says_what_it_did(review, dataset):
    page = review(dataset)
    page.choose("verdict", "kept")
    page.run("document.querySelector('.card').focus()")
    page.press("rr")
    assert page.texts(".card:focus .name") == page.names() == [SECOND]
    page.press("z", holding=Keys.CONTROL)
    assert page.shows("#undone") and page.text("#undone") == f"Undid rejecting {FIRST}."


def test_the_list_outlives_the_manifest_and_mended_masks(review, generated, tmp_path):
    dataset = shutil.copytree(generated / "whole", tmp_path / "dataset")
    page = review(dataset)
    toggle(page, FIRST)
    marks = [read_manifest(dataset).dataset_id]
    item = json.dumps({"on": True, "time": 1, "marks": marks})  # As 0.2.0's pages stored a rejection.
    (dataset / "manifest.json").unlink()
    edit(file_of(dataset, SECOND, "mask"), np.fliplr)
    assert review(dataset).rejected() == {FIRST} and not page.shows("#hint")
    page.run("localStorage.clear()")
    page.run("localStorage.setItem(...arguments)", f"bravo-corruptions-review-2/{marks[0]}/{SECOND}", item)
    page.driver.refresh()
    for selector in ("#see-offer", "#take-offer", "#close-list"):
        page.click(selector)
    assert page.rejected() == {SECOND} and not page.shows("#hint")


def test_the_list_can_be_read_and_edited(review, generated, tmp_path):
    page, rows = review(generated / "whole"), read_manifest(generated / "whole").frames
    of_scene = sorted(row.key for row in rows if row.scene.endswith(scene_name(0)))
    page.click("#open-list")
    page.find("#typed").send_keys(scene_name(0))
    page.click("#add")
    until(lambda: page.names("#listed"), [scene_name(0)])
    assert page.rejected() == set(of_scene) and f"{len(of_scene)} frames" in page.text("#listed li")
    assert page.text("#open-list") == f"Rejected ({len(of_scene)})"
    page.click("#listed .toggle")
    assert (page.names("#listed"), page.rejected()) == ([], set())
    page.driver.refresh()
    for selector in ("#open-list", "#removed-count", "#removed .toggle", "#close-list"):
        page.click(selector)
    toggle(page, of_scene[0])  # The scene gives way to its other frames.
    assert page.save_list(tmp_path / "list.txt").read_text().splitlines() == of_scene[1:]


@pytest.mark.parametrize("name", ["whole", "bare"])
def test_a_new_audit_keeps_the_list_and_another_seed_does_not(review, generated, source, tmp_path, name):
    dataset = shutil.copytree(generated / name, tmp_path / "dataset")
    page = review(dataset)
    for key in (FIRST, SECOND):
        toggle(page, key)
    for role in ("image", "labels", "mask") if name == "bare" else ("image",):
        file_of(dataset, FIRST, role).unlink()
    edit(file_of(dataset, SECOND, "mask"), np.fliplr)
    expected = {SECOND} if name == "bare" else {FIRST, SECOND}
    assert review(dataset.rename(tmp_path / "moved")).rejected() == expected
    assert set(page.save_list(tmp_path / "list.txt").read_text().splitlines()) == expected
    generate(load_recipe("synrain", ["seed=5"]), source, dataset, workers=1)
    if name == "bare":
        (dataset / "manifest.json").unlink()
    assert review(dataset).rejected() == set()


def test_what_the_first_releases_page_stored_is_taken_over(review, dataset, tmp_path):
    digests = "".join(frame.image_digest for frame in audit(dataset).datasets[0].frames)
    item = f"bravo-corruptions-rejected-{hashlib.sha256(digests.encode()).hexdigest()[:16]}"
    page = review(dataset)
    for name, lines in ((item, [FIRST, BEAR, "Dear reader,"]), ("bravo-corruptions-rejected-0", [SECOND])):
        page.run("localStorage.setItem(arguments[0], arguments[1])", name, json.dumps(lines))
    page.driver.refresh()
    assert page.rejected() == {FIRST, BEAR}
    toggle(page, BEAR)
    page.driver.refresh()
    assert page.rejected() == {FIRST}
    for selector in ("#open-list", "#take-offer", "#close-list"):  # The list of another set of images.
        page.click(selector)
    assert page.save_list(tmp_path / "list.txt").read_text() == f"{FIRST}\n{SECOND}\n"


def test_a_browser_that_stores_nothing_is_reported(review, dataset, tmp_path):
    page = review(dataset, before="Storage.prototype.setItem = () => { throw new Error('full') }")
    toggle(page, FIRST)
    assert page.shows("nav .unstored")
    assert page.save_list(tmp_path / "list.txt").read_text() == f"{FIRST}\n"


LISTS = [
    f"{FIRST}\n",
    f"{scene_name(1)}\n",
    f'\ufeff# Mine\r\n"{FIRST}",\r\n\r\n\t{SECOND} ;\r{FIRST}'.encode(),
    f"C:\\bravo_data\\leftImg8bit\\val\\testville\\{scene_name(0)}_leftImg8bit.PNG",
    f"/data/bravo_x/truth/{SECOND}_gt_invIds.png\x0cout/{FIRST}_leftImg8bit_pred.png",
    f"{FIRST}\nbravo_ACDC/fog/val/GOPR0476/GOPR0476_frame_000761\n",
    f"{FIRST}\n{SECOND}7\n",
    f"{FIRST}\n{scene_name(9)}\n",
    f"{FIRST}\nbravo_typo/testville/{scene_name(0)}\n",
    f"{FIRST}\n{SECOND.upper()}\n",
    f"{FIRST}\n".encode("utf-16"),
]


@pytest.mark.parametrize("name", ["whole", "partial", "bare"])
def test_the_page_and_exclude_read_lists_alike(review, generated, tmp_path, name):
    page, truth = review(generated / name), find_truth(generated / name)
    outcomes = set()
    for content in LISTS:
        (path := tmp_path / "list.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            excluded = truth.frames.keys() - truth.select(exclude=read_frame_list(path)).frames.keys()
        except InputError:
            excluded = None
        refused = page.load_list(path).startswith("Nothing was added")
        assert (content, refused, page.rejected()) == (content, excluded is None, excluded or set())
        page.press("z", holding=Keys.CONTROL)
        outcomes.add(refused)
    assert outcomes == {True, False}


def test_an_unrelated_text_is_refused_even_where_a_dataset_is_partial(review, generated, tmp_path):
    page = review(generated / "partial")
    (tmp_path / "letter.txt").write_text("Dear reader,\nthank you.\n")
    assert "2 unknown frames, such as “Dear reader”" in page.load_list(tmp_path / "letter.txt")
    assert page.text("#open-list") == "Rejected (0)"


def test_generate_and_evaluate_take_the_saved_list(review, cli, generated, source, tmp_path):
    dataset, kept = generated / "whole", tmp_path / "kept"
    page, manifest = review(dataset), read_manifest(dataset)
    rejected = {FIRST, next(row.key for row in manifest.frames if row.subset == "synobjs")}
    for key in rejected:
        toggle(page, key)
    options = ("--exclude", page.save_list(tmp_path / "rejected.txt"), "--workers", 1)
    assert cli("generate", "bravo", "--source", source, "--out", kept, *options).status == 0
    rows = read_manifest(kept).frames
    assert {row.key for row in rows} == {row.key for row in manifest.frames} - rejected
    for row in rows:  # The rejected frames get no prediction, so scoring must not ask for them.
        classes, confidence = np.zeros(SHAPE, np.uint8), np.ones(SHAPE, np.uint16)
        write_prediction(tmp_path / "submission", manifest.subset(row.subset), row.key, classes, confidence)
    assert cli("evaluate", tmp_path / "submission", "--truth", dataset, "--workers", 1).status == 2
    assert cli("evaluate", tmp_path / "submission", "--truth", dataset, *options).status == 0
    # A review of the smaller dataset goes on with the same list.
    assert set(review(kept).save_list(tmp_path / "again.txt").read_text().splitlines()) == rejected
