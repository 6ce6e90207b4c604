import io
import re
from pathlib import Path

import pytest

from corruptions import Job
from corruptions.core.errors import InputError
from corruptions.effects.registry import built_in_effects
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.formats.layout_files import load_layout
from corruptions.generation.recipe import load_recipe
from corruptions.generation.recipe_files import base_defaults, effect_defaults, recipe_layers, shipped_recipes

CLEAN = "extends: synrain\nseverity: 0.001\nsubsets:\n  synrain:\n    frames_per_500_scenes: 100\n"


@pytest.fixture
def load(tmp_path):
    def read(text, *overrides):
        (tmp_path / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe(tmp_path / "mine.yaml", overrides)

    return read


def test_bravo_has_the_official_subsets_and_the_default_camera():
    recipe = load_recipe("bravo")
    assert {
        name: (s.frame_count(500), s.frame_count(12), s.scored_as) for name, s in recipe.subsets.items()
    } == {
        "synrain": (500, 12, "semantic"),
        "synflare": (308, 8, "semantic"),
        "synobjs": (656, 16, "both"),
        "outofcontext": (329, 8, "semantic"),
    }
    assert recipe.camera.camera() == DEFAULT_CAMERA
    assert recipe.extra_inputs == ()


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "'0.001'"),
        CLEAN.replace("100", "0100"),
        CLEAN.upper(),
        f"---\n# A comment\n{CLEAN}effects:\n",
    ],
)
def test_a_recipe_is_the_same_however_it_was_saved(load, text):
    assert load(text).as_data() == load(CLEAN).as_data()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: bravo\nseverty: 2", "severty is not a known key; did you mean 'severity'"),
        ("extend: bravo", "did you mean 'extends'"),
        ("extends: bravo\ncamera: {hieght_m: 2}", "camera.hieght_m .* did you mean 'height_m'"),
        ("extends: bravo\neffects: {rain: {level: 2}}", "effects.rain.level .* did you mean 'levels'"),
        ("extends: synflare\neffects: {rain: {level: 2}}", "effects.rain.level "),
        ("extends: bravo\neffects: {rian: {}}", "effects.rian .* did you mean 'rain'"),
        ("subsets: {a: {efects: [rain]}}", "subsets.a.efects .* did you mean 'effects'"),
        ("subsets: {a: {effects: [flair]}}", "did you mean 'flare'"),
        ("extends: bravo\ncamera:\n  fx_px: 1\n  FX_px: 2", "line 4: camera.fx_px is given twice"),
        ("extends: bravo\nseverity: 6", "severity is 6; it must be from 0 to the last level, 5"),
        ("extends: bravo\nseverity: yes", "severity is 'yes'"),
        ("extends: bravo\nseverity: .nan", "severity is"),
        ("extends: bravo\nformat_version: 2", "format_version is 2"),
        ("subsets: {../up: {effects: rain}}", "not a usable name"),
        ("subsets: {ood: {effects: rain}}", "a name that the scores use"),
        ("subsets: {a: {effects: rain, frames_per_500_scenes: 501}}", "the most is 500"),
        ("extends: brav", "did you mean 'bravo'"),
        ("extends: mine.yaml", "extends itself"),
        ("seed: 1", "subsets is empty"),
        ("", "holds no keys"),
        ("a: [1", "not valid YAML"),
        ("a: &a [*a]", "nested too deeply"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "expands"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 2**20 + "\n", "limit of 1 MiB", id="large"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_file_and_key(load, text, message):
    with pytest.raises(InputError, match=f"(?s)mine.yaml.*{message}"):
        load(text)


def ranges(values, path=()):
    for key, value in values.items():
        if isinstance(value, dict):
            yield from ranges(value, (*path, key))
        elif isinstance(value, list) and len(value) == 2 and all(isinstance(v, int | float) for v in value):
            yield ".".join((*path, key)), value


def test_every_reversed_range_is_refused_in_one_go():
    found = {key: pair for key, pair in ranges(load_recipe("bravo").as_data()) if pair[0] != pair[1]}
    assert len(found) > 3
    with pytest.raises(InputError) as refusal:
        load_recipe("bravo", [f"{key}={pair[::-1]}" for key, pair in found.items()])
    for key in found:
        assert re.search(f"--set {key}=.* put the smaller bound first", str(refusal.value))


def test_extending_overriding_and_dropping(load, tmp_path):
    (tmp_path / "parent.yaml").write_text("extends: bravo\nseed: 4\ncamera: {height_m: 2}")
    text = "extends: parent.yaml\nsubsets: {synflare: null, storm: {effects: [rain, objects]}}"
    recipe = load(text, "Camera.FX_px=1e3", "subsets.storm.effects.0=ground")
    assert (recipe.seed, recipe.camera.height_m, recipe.camera.fx_px) == (4, 2, 1000)
    assert list(recipe.subsets) == ["synrain", "synobjs", "outofcontext", "storm"]
    assert (recipe.subsets["storm"].effects, recipe.subsets["storm"].scored_as) == (
        ("ground", "objects"),
        "both",
    )
    assert "flare" not in recipe.effects and recipe.description == ""
    with pytest.raises(InputError, match="positions 0 to 1"):
        load(text, "subsets.storm.effects.2=flare")
    with pytest.raises(InputError, match="write KEY=VALUE"):
        load(text, "seed")


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_printed_recipe_is_the_same_recipe(cli, load, name):
    assert re.search(f"^{name} +\\w", cli("recipes").out, re.MULTILINE)
    printed = cli("recipes", name).out
    assert "  # Height of the lens above the road.\n  height_m: 1.22\n" in printed
    assert load(printed).as_data() | {"name": name} == load_recipe(name).as_data()


def test_every_shipped_setting_has_a_comment():
    layers = [base_defaults(), *map(effect_defaults, built_in_effects())]
    layers += [recipe_layers(name)[-1] for name in shipped_recipes()]
    bare = [
        f"{layer.origin}: {'.'.join(path)}"
        for layer in layers
        for path, comment in layer.comments.items()
        # Headings need none, and neither do the rows of a commented table.
        if not comment
        and not any(other[:-1] == path for other in layer.comments)
        and any(lines for other, lines in layer.comments.items() if other[:-1] == path[:-1])
    ]
    assert bare == []


def test_the_manual_s_examples_do_what_they_say(load):
    docs = Path(__file__).parents[2] / "docs"
    manual = (docs / "generating.md").read_text() + (docs / "severities.md").read_text()
    storm, heavier = map(load, re.findall(r"```yaml.*?\n(.*?)```", manual, re.DOTALL))
    assert list(storm.subsets) == ["synrain", "synflare", "synobjs", "storm"]
    assert storm.subsets["storm"].effects == ("rain", "flare")
    assert heavier.last_level == 6
    assert (
        heavier.effects["rain"].levels.cover_share[:6]
        == load_recipe("synrain").effects["rain"].levels.cover_share
    )


def test_an_empty_description_is_none_at_all(tmp_path):
    (tmp_path / "mine.yaml").write_text("description:\nextends: synrain\n")
    assert load_recipe(tmp_path / "mine.yaml").description == ""


def test_text_that_the_terminal_cannot_show_is_escaped(cli, tmp_path, monkeypatch):
    (tmp_path / "mine.yaml").write_text("description: Münster\nextends: synrain\n", "utf-8")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert cli("recipes", tmp_path / "mine.yaml").status == 0
    assert b"M\\xfcnster" in terminal.buffer.getvalue()


def test_a_stated_camera_key_works_under_a_layout_and_is_refused_beside_the_scene_s_own(source):
    recipe = load_recipe("fog", ["camera.height_m=1.22"])  # The default camera's value, but not the layout's.
    assert Job(recipe, source / "leftImg8bit", layout="folder").recipe.camera.height_m == 1.22
    with pytest.raises(InputError, match=r"camera\.height_m does nothing"):
        Job(load_recipe("bravo-calibrated", ["camera.height_m=2"]), source)


def test_text_copied_from_a_web_page_and_quoted_numbers_are_read(load, tmp_path):
    assert load(CLEAN.replace(" ", "\N{NO-BREAK SPACE}")) == load(CLEAN)
    (tmp_path / "rig.yaml").write_text("format_version: '1'\nimages: '{name}.png'")
    assert load_layout(tmp_path / "rig.yaml")[0].images == ("{name}.png",)
