"""The review page, in headless Chromium."""

import shutil

import numpy as np
import pytest

from corruptions.formats.manifest import read_manifest
from corruptions.formats.submissions import write_prediction
from corruptions.generation.generate import generate
from corruptions.report.review import review_page
from tests.audit.helpers import SHAPE, audit, edit, file_of, rain_key

pytestmark = pytest.mark.slow
BEAR = "bravo_synobjs/polar bear/0"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    """Opens an audit's page. Afterwards it must have raised no error or alert, and fetched nothing."""
    context, problems = browser.new_context(viewport={"width": 1400, "height": 900}), []

    def open_page(result, title="dataset"):
        (path := tmp_path / "review.html").write_text(review_page(result, title), "utf-8")
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or problems.append(r.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert problems == []


@pytest.fixture
def page(opened, dataset, source):
    edit(file_of(dataset, rain_key(1), "mask"), np.fliplr)
    return opened(audit(dataset, source, pictures=True))


def names(page):
    return page.locator(".card .name").all_text_contents()


def saved_list(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def test_worst_first_filters_and_charts(page):
    assert names(page) == [rain_key(1), BEAR, rain_key(0)]
    assert page.locator("#charts svg").count() == 3
    for name, value, expected in (
        ("subset", "synrain", [rain_key(1), rain_key(0)]),
        ("class", "polar bear", [BEAR]),
        ("finding", "hidden-left-valid", [rain_key(1)]),
        ("finding", "no finding", [BEAR, rain_key(0)]),
    ):
        page.select_option(f"#{name}", value)
        assert names(page) == expected
        assert page.locator("#charts circle").count() == (BEAR in expected)
        page.select_option(f"#{name}", "")
    page.click("#charts circle")
    assert page.text_content("#frame-name") == BEAR


def test_slider_switches_and_keys_change_what_is_seen(page):
    page.locator(".card").first.click()
    views = [page.locator("#stage").screenshot()]
    for key in ("f", "m", "c", "l"):
        page.keyboard.press(key)
        views.append(page.locator("#stage").screenshot())
    page.locator("#wipe").fill("40")
    views.append(page.locator("#stage").screenshot())
    assert len(set(views)) == len(views)
    assert not page.is_checked("#show-mask") and page.is_checked("#show-labels")
    for key, name in (
        ("ArrowRight", BEAR),
        ("End", rain_key(0)),
        ("ArrowRight", rain_key(0)),
        ("Home", rain_key(1)),
    ):
        page.keyboard.press(key)
        assert page.text_content("#frame-name") == name
    assert page.input_value("#wipe") == "40"
    page.keyboard.press("Escape")
    assert not page.is_visible("#viewer")


def test_rejections_survive_a_reload_and_can_be_loaded(page, tmp_path):
    witness = page.context.new_page()
    witness.goto(page.url)
    page.bring_to_front()
    page.locator(".card").nth(1).click()
    page.locator("#viewer").wait_for()
    page.keyboard.press("r")
    # Chromium stores in another process, which an instant reload could overtake.
    witness.wait_for_function("localStorage.length > 0", polling=50)
    page.reload()
    page.get_by_text("Save list (1)").wait_for()
    (tmp_path / "earlier.txt").write_bytes(f"\ufeff# Mine\r\n{rain_key(0)}\r\n".encode())
    page.set_input_files("#list-file", tmp_path / "earlier.txt")
    page.get_by_text("Save list (2)").wait_for()
    page.check("#only-rejected")
    assert names(page) == [BEAR, rain_key(0)]


def test_generate_and_evaluate_take_the_saved_list(opened, cli, source, tmp_path):
    dataset, kept = tmp_path / "all", tmp_path / "kept"
    generate("bravo", source, dataset, workers=1)
    page = opened(audit(dataset, pictures=True))
    for subset in ("synobjs", "synrain"):
        page.select_option("#subset", subset)
        page.locator(".card").first.click()
        page.keyboard.press("r")
        page.keyboard.press("Escape")
    rejects, manifest = saved_list(page, tmp_path / "rejected.txt"), read_manifest(dataset)
    rejected = set(rejects.read_text().splitlines())
    assert len(rejected) == 2
    options = ("--exclude", rejects, "--workers", 1)
    assert cli("generate", "bravo", "--source", source, "--out", kept, *options).status == 0
    rows = read_manifest(kept).frames
    assert {row.key for row in rows} == {row.key for row in manifest.frames} - rejected
    for row in rows:  # The rejected frames get no prediction, so scoring must not ask for them.
        classes, confidence = np.zeros(SHAPE, np.uint8), np.ones(SHAPE, np.uint16)
        write_prediction(tmp_path / "submission", manifest.subset(row.subset), row.key, classes, confidence)
    assert cli("evaluate", tmp_path / "submission", "--truth", dataset, "--workers", 1).status == 2
    assert cli("evaluate", tmp_path / "submission", "--truth", dataset, *options).status == 0


def test_names_stay_text(opened, dataset):
    name = "<script>alert(1)<!--<img src=x onerror=alert(2)>"
    for tree in ("images", "truth"):
        (dataset / tree / "bravo_synobjs/polar bear").rename(dataset / tree / "bravo_synobjs" / name)
    (dataset / "images" / f"{name}.txt").touch()
    page = opened(audit(dataset, pictures=True), f"</title></script>{name}")
    assert name in page.text_content("h1") and name in page.text_content("#loose")
    page.select_option("#class", name)
    page.locator(".card").click()
    assert page.text_content("#frame-name") == f"bravo_synobjs/{name}/0"


def test_frames_that_cannot_be_read_still_open(opened, dataset):
    for role in ("image", "labels", "mask"):
        file_of(dataset, BEAR, role).write_bytes(b"")
    page = opened(audit(dataset, pictures=True))
    page.locator(".card").first.click()
    assert page.locator("#findings li").count() == 3


def test_a_large_gallery_grows_only_as_it_is_scrolled(opened, dataset):
    result = audit(dataset, pictures=True)
    [level] = result.datasets
    frames = tuple(level.frames[i % 3].model_copy(update={"key": f"bravo_x/{i}"}) for i in range(1793))
    page = opened(result.model_copy(update={"datasets": (level.model_copy(update={"frames": frames}),)}))
    first = page.locator(".card").count()
    assert first < 100
    page.locator("#gallery-end").scroll_into_view_if_needed()
    page.locator(".card").nth(first).click()
    page.keyboard.press("End")
    assert page.text_content("#position") == "1793 of 1793"
