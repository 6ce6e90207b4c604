"""`corruptions tune`, in headless Chromium."""

import base64
import http.client
import io
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
import yaml
from PIL import Image

from corruptions import Job, load_recipe
from corruptions.formats.manifest import read_manifest
from corruptions.tuning.unsaved import MARK as UNSAVED_MARK

pytestmark = pytest.mark.slow
DUSK = Path(__file__).with_name("dusk.py")
CLI = Path(__file__).parents[2] / "cli.py"


@contextmanager
def running(folder, *arguments):
    """`tune`, which Ctrl-C stops at the end. Its `said` then holds its last words."""
    command = [sys.executable, CLI, "tune", *arguments, "--out", "new.yaml", "--no-browser", "--workers", "1"]
    with subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        tuner = SimpleNamespace(address=line.split()[-1], folder=folder, pid=process.pid)
        try:
            yield tuner
        finally:
            process.send_signal(signal.SIGINT)
            tuner.said, errors = process.communicate(timeout=60)
        assert "Traceback" not in errors and process.returncode == 0


@pytest.fixture(scope="module")
def tuner(roads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuner")
    (folder / "private.txt").write_text("not for the browser")
    with running(
        folder, "dusk", "--plugin", DUSK, "--model", f"{DUSK}:sees_road", "--source", roads
    ) as tuner:
        yield tuner


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, tuner):
    """Afterwards the page must have raised no error, and asked nobody but the tuner for anything."""
    context, problems = browser.new_context(viewport={"width": 1440, "height": 800}), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda r: r.url.startswith((tuner.address, "data:")) or problems.append(r.url))
    page.goto(tuner.address)
    page.locator('[data-tile="level-1"]').wait_for()
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def page(browser, tuner):
    with opened(browser, tuner) as page:
        page.get_by_text("The model is right").wait_for()
        yield page


def control(page, key):
    return page.locator(f'[data-key^="effects."][data-key$=".{key}"]')


def type_in(page, key, text):
    control(page, key).get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def box_of(page, key):
    return control(page, key).get_by_role("textbox")


def click_at(element, across, down):
    """At these shares of its box. Unlike the bare mouse, this waits until the element has stopped moving."""
    box = element.bounding_box()
    element.click(position={"x": across * box["width"], "y": down * box["height"]})


def saved_dialog(page):
    """What the dialog says after a double click on Save."""
    page.get_by_text("Save new.yaml").dblclick(delay=30)
    text = page.locator(".saved").inner_text()
    assert page.get_by_role("dialog").count() == 1
    page.get_by_role("button", name="Close").click()
    page.locator(".saved").wait_for(state="detached")
    return text


def shown(page):
    """The stage's pixels, once it has them without loss."""
    picture = page.locator('.stage img[src^="data:image/png"]').get_attribute("src")
    return np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))


def test_generate_gives_the_pixels_that_were_tuned(page, tuner, cli, dusk, monkeypatch):
    from playwright.sync_api import expect

    expect(control(page, "lamp_radius_px")).to_contain_text(re.compile("px.*The lamp's size.", re.S))
    expect(control(page, "lamp_xy")).to_contain_text("Does nothing without lamp: placed")
    page.click('[data-tile="level-2"]')
    expect(control(page, "black_share")).to_contain_text("level 2")
    before = [page.locator(f'[data-tile="{name}"] img') for name in ("Frame", "Mask", "level-2", "Harm")]
    before = {tile: tile.get_attribute("src") for tile in before}
    control(page, "black_share").locator(".q-slider").click()
    expect(control(page, "black_share").get_by_role("textbox")).to_have_value(
        re.compile(r"0.1, (0.4\d+), \1")
    )
    for tile, picture in before.items():
        expect(tile).not_to_have_attribute("src", picture)
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"right on 5\d\.\d%.*was on 100.0%"))

    page.get_by_label("Next scene").click()
    page.get_by_label("Next seed").click()
    expect(page.locator("header")).to_contain_text(re.compile("Scene 2 of 2.*Seed 1", re.S))
    click_at(page.locator(".stage img"), 200.5 / 256, 64.5 / 128)
    expect(control(page, "lamp_xy").get_by_role("textbox")).to_have_value("[200, 64]")
    page.get_by_role("switch").click()
    pixels = shown(page)
    assert page.locator(".stage img").bounding_box()["width"] == 256 and pixels[64, 200].min() == 255

    page.get_by_text("Save new.yaml").click()
    command = shlex.split(page.locator(".command").inner_text())
    monkeypatch.chdir(tuner.folder)
    assert "lamp_radius_px" not in Path("new.yaml").read_text()
    assert cli(*command[1:], "--workers", 1).status == 0
    manifest = read_manifest(Path("new"))
    stem = page.locator(".status > *").first.inner_text().split()[0]
    made = {row.stem: manifest.files(row)["image"] for row in manifest.frames}
    assert np.array_equal(Image.open(Path("new", made[stem])), pixels)

    page.reload()
    assert np.array_equal(shown(page), pixels)
    page.get_by_role("switch").click()
    page.get_by_label("Next seed").click()
    assert saved_dialog(page).split("Close")[0].split()[-2:] == ["--out", "new-2"]


def test_a_phone_shows_the_picture_on_its_first_screen(page):
    page.set_viewport_size({"width": 390, "height": 700})
    box = page.locator(".stage img").bounding_box()
    assert 300 < box["width"] <= 390 - box["x"] and box["y"] + box["height"] < 700


def test_bad_values_other_files_and_other_tabs(page, tuner):
    from playwright.sync_api import expect

    radius, out = control(page, "lamp_radius_px"), tuner.folder / "new.yaml"
    for text, message in {
        "[9, 3]": "smaller bound first",
        "[3,": "not valid YAML",
        "<b>9</b>": "<b>9</b>",
    }.items():
        type_in(page, "lamp_radius_px", text)
        expect(radius.get_by_role("alert")).to_contain_text(message)
    type_in(page, "lamp_radius_px", "[5, 6]")
    expect(radius.get_by_role("alert")).to_be_hidden()
    type_in(page, "lamp_radius_px", "[5, 66]")
    expect(radius.get_by_role("alert")).to_contain_text("40")
    for earlier in ("[5, 6]", "[4, 9]"):
        radius.get_by_label("Undo").click()
        expect(radius.get_by_role("textbox")).to_have_value(earlier)
    page.get_by_placeholder("Find a key").fill("horizon")
    expect(page.locator('[data-key="camera.horizon_row_px"]')).to_be_visible()
    expect(radius).to_be_hidden()
    page.get_by_placeholder("Find a key").fill("")

    out.write_text("my notes")
    page.get_by_text("Save new.yaml").click()
    page.get_by_text("Keep it").click()
    radius.get_by_role("textbox").fill("12")  # The click on Save ends the typing.
    assert out.read_text() == "my notes"
    page.get_by_text("Save new.yaml").click()
    page.get_by_role("button", name="Replace").click()
    page.get_by_text("Saved new.yaml").wait_for()
    assert "lamp_radius_px: [12, 12]" in out.read_text()

    other = page.context.new_page()
    other.goto(tuner.address)
    expect(control(other, "lamp_radius_px").get_by_role("textbox")).to_have_value("[12, 12]")
    expect(page.get_by_text("open in another tab")).to_be_attached()


@pytest.fixture
def bravo_like(source, tmp_path):
    """Objects and fog, with a `height_px` that a click leaves idle, and an earlier run's changes."""
    (tmp_path / "own.yaml").write_text(
        "extends: [synobjs, fog]\nseverity: 1\neffects: {objects: {classes: [box], height_px: [99, 150]}}"
    )
    (tmp_path / "new.unsaved.yaml").write_text(f"# {UNSAVED_MARK}\nextends: own.yaml\nseed: 7")
    return running(tmp_path, "own.yaml", "--source", source)


def test_no_setting_is_lost_between_classes_clicks_levels_and_ctrl_c(browser, bravo_like, source, tmp_path):
    from playwright.sync_api import expect

    with bravo_like as tuner, opened(browser, tuner) as page:
        page.get_by_role("button", name="Restore").click()
        expect(page.locator("header")).to_contain_text(re.compile("Seed 7.*Unsaved changes", re.S))

        classes = control(page, "classes")
        classes.get_by_role("button", name="vase").click()
        expect(box_of(page, "classes")).to_have_value("[box, vase]")
        type_in(page, "classes", "Box")
        expect(classes.locator('[aria-pressed="true"]')).to_have_text(["box"])
        type_in(page, "classes", "[dog]")
        expect(classes.get_by_role("alert")).to_contain_text(re.compile("no built-in model.*'dog'"))

        click_at(page.locator(".stage img"), 128.5 / 256, 72.5 / 128)
        expect(control(page, "height_px")).to_contain_text("Does nothing without foot_share: null")
        said = saved_dialog(page)
        assert "[dog] was refused" in said and "height_px: [99, 150] does nothing" in said
        expect(page.get_by_text("Unsaved changes", exact=True)).to_be_hidden()
        job = Job(tmp_path / "new.yaml", source)
        first = job.render(next(own for own in job.plan(workers=1) if own.subset == "synobjs"))
        assert job.recipe.severity == 1 and first.objects[0].foot_uv == pytest.approx((128, 72), abs=1.1)

        page.get_by_label("Add a level").click()
        page.get_by_label("Remove level 6").wait_for()
        page.locator(".subset").click()
        page.get_by_role("option", name="fog").click()
        visibility = box_of(page, "visibility_m")
        before = yaml.safe_load(visibility.input_value())
        page.get_by_label("Add a level").click()
        page.get_by_label("Remove level 6").wait_for()
        *held, heavier = yaml.safe_load(visibility.input_value())
        assert held == before and heavier < before[-1]

        thumb = control(page, "visibility_m").locator(".q-slider__thumb")
        click_at(thumb, 0.35, 0.5)  # 3 px left of its centre.
        expect(visibility).not_to_have_value(re.compile(rf" {heavier}\]"))
        assert 0.85 * heavier < yaml.safe_load(visibility.input_value())[-1] < heavier
        page.get_by_label("Remove level 6").click()
        expect(visibility).to_have_value(str(before))
        page.get_by_label("Next seed").click()
        expect(page.locator("header")).to_contain_text("Seed 8")
    assert "new.unsaved" in tuner.said
    [kept] = tmp_path.glob("new.unsaved*.yaml")
    assert load_recipe(kept).seed == 8 and load_recipe(tmp_path / "new.yaml").seed == 7


def test_the_server_answers_its_own_page_alone(tuner):
    import psutil

    own = urlsplit(tuner.address)

    def status(path, **headers):
        connection = http.client.HTTPConnection(own.hostname, own.port, timeout=60)
        connection.request("GET", path, headers={key.replace("_", "-"): v for key, v in headers.items()})
        return connection.getresponse().status

    sockets = psutil.Process(tuner.pid).net_connections()
    assert {s.laddr.ip for s in sockets} | {s.raddr.ip for s in sockets if s.raddr} == {"127.0.0.1"}
    assert [status(path) for path in ("/", "/private.txt", own.path + "private.txt", "/docs")] == [404] * 4
    assert status(own.path, Host="elsewhere.invalid") == 400
    assert status(own.path, Origin="http://elsewhere.invalid") == 403
    socket = own.path + "_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec_WebSocket_Version": "13",
        "Sec_WebSocket_Key": base64.b64encode(bytes(16)).decode(),
    }
    origins = (f"http://{own.netloc}", "http://127.0.0.1:1", "null")
    assert [status(socket, Origin=origin, **upgrade) for origin in origins] == [101, 403, 403]


def test_a_port_that_is_taken_is_refused(cli, tuner, roads, tmp_path):
    port = urlsplit(tuner.address).port
    refused = cli("tune", "fog", "--source", roads, "--out", tmp_path / "new.yaml", "--port", port)
    assert refused.status == 2 and "another --port" in refused.err
