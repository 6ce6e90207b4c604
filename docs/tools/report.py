"""Photograph the score report on the demo's streets: `python docs/tools/report.py`. Needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from corruptions import Job, Options, benchmark
from corruptions.demo import predict_street, write_streets
from corruptions.demo.tour import PREDICTOR
from corruptions.report.scores.outputs import Outputs

PICTURE = Path(__file__).parents[1] / "images/report.jpg"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        streets, report = Path(folder, "streets"), Path(folder, "report.html")
        write_streets(streets)
        result = benchmark(
            predict_street, Job("bravo", streets), severities=[0, 1, 3, 5], options=Options(pictures=True)
        )
        Outputs(report=report).write(result, PREDICTOR)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 800})
        page.goto(report.as_uri())
        height = page.evaluate("document.querySelector('section').getBoundingClientRect().bottom + 12")
        page.set_viewport_size({"width": 1400, "height": round(height)})
        page.screenshot(path=PICTURE, type="jpeg", quality=80)


if __name__ == "__main__":
    main()
