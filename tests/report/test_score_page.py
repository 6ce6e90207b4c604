"""The score report in a browser: on a laptop, on a phone and in print."""

import shutil

import pytest

from corruptions import compare, score_anomalies
from corruptions.report.scores.outputs import Outputs
from tests.evaluation.cases import Case
from tests.evaluation.test_answers import QUICK, SUBSETS, swept

pytestmark = pytest.mark.slow

LONG_NAME = "<script>alert(1)</script>" + "segformer_b5_finetuned_cityscapes_1024x1024" * 2
CUT_OFF = """() => [...document.querySelectorAll('td, th, img, dd, h1, h3')].filter(element => {
    const box = element.getBoundingClientRect();
    const frame = (element.closest('.card') ?? document.body).getBoundingClientRect();
    const spills = element.matches('td') && element.scrollWidth > element.clientWidth + 1;
    return spills || box.right > frame.right + 1;
}).map(element => element.textContent)"""
HIDDEN_CELLS = """[...document.querySelectorAll('td')]
    .filter(cell => cell.textContent && !cell.checkVisibility()).length"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, sweep = tmp_path_factory.mktemp("pages"), swept(SUBSETS | {"outofcontext": "semantic"}, 3)
    case = Case(folder)
    results = {
        "sweep": sweep,
        "ranking": compare({LONG_NAME: sweep, "other": sweep}),
        "anomaly": score_anomalies(case.submission, case.truth, options=QUICK, workers=1),
    }
    for kind, result in results.items():
        Outputs(report=folder / f"{kind}.html").write(result, "" if kind == "ranking" else LONG_NAME)
    return {kind: (folder / f"{kind}.html").as_uri() for kind in results}


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@pytest.mark.parametrize("width", [1440, 390])
@pytest.mark.parametrize("kind", ["sweep", "ranking", "anomaly"])
def test_everything_shows_and_nothing_is_fetched(pages, page, kind, width):
    events = []
    for name in ("request", "dialog", "console"):
        page.on(name, lambda event: events.append(getattr(event, "url", event)))
    page.set_viewport_size({"width": width, "height": 720})
    page.goto(pages[kind])
    assert events == [pages[kind]]
    assert page.locator(".headline, dd").first.bounding_box()["y"] < 500  # An answer is on the first screen.
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert page.evaluate("document.images.length > 0 && [...document.images].every(i => i.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (page.evaluate(CUT_OFF), page.evaluate(HIDDEN_CELLS)) == ([], 0)
    page.locator("nav a").nth(1).click()
    links, heading = page.locator("nav").bounding_box(), page.locator("h2").nth(1).bounding_box()
    assert heading["y"] >= max(links["y"] + links["height"], 0) - 1


@pytest.mark.parametrize("kind", ["sweep", "ranking"])
def test_in_print_what_is_folded_stays_out_and_nothing_is_cut_off_or_parted(pages, page, kind):
    page.set_viewport_size({"width": 718, "height": 1047})  # A4 within margins of a centimetre.
    page.goto(pages[kind])
    assert (folded := page.evaluate(HIDDEN_CELLS)) > 0
    page.emulate_media(media="print")
    try:
        assert (page.evaluate(CUT_OFF), page.evaluate(HIDDEN_CELLS)) == ([], folded)
        styles = page.locator("figure:has(h3)").evaluate_all(
            "all => all.map(f => getComputedStyle(f)).map(s => [s.breakInside, s.printColorAdjust].join())"
        )
        assert set(styles) == {"avoid,exact"}
    finally:
        page.emulate_media(media="screen")
