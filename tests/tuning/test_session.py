"""The tuner without its page."""

import numpy as np
import pytest
import yaml

from corruptions import InputError, Job, load_recipe
from corruptions.generation.recipe import leaves
from corruptions.generation.recipe_files import shipped_recipes
from corruptions.tuning.draft import Draft
from corruptions.tuning.harm import LOST, Judge
from corruptions.tuning.keys import Key, recipe_keys
from corruptions.tuning.session import Session
from corruptions.tuning.sliders import Scale

BLACK, XY = ("effects", "dusk", "black_share"), ("effects", "dusk", "lamp_xy")


@pytest.fixture
def opened(source, tmp_path):
    def open_session(recipe, *overrides, source=source, **options):
        draft = Draft.of(recipe, overrides)
        return Session(draft, Job(draft.recipe, source, **options), tmp_path / "new.yaml", workers=1)

    return open_session


def assert_saves_what_it_shows(session, source, **options):
    session.settle()
    session.save()
    job, shown = Job(session.out, source, **options), session.view
    [planned] = [frame for frame in job.plan(workers=1) if frame.key == shown.planned.key]
    made = job.render(planned)
    assert np.array_equal(made.image, shown.frame.image) and np.array_equal(made.invalid, shown.frame.invalid)


@pytest.mark.parametrize("name", shipped_recipes())
def test_every_key_of_a_shipped_recipe_has_a_control_and_every_number_a_slider(name):
    recipe = load_recipe(name)
    keys = {key.path: key for key in recipe_keys(recipe)}
    stated = dict(leaves(recipe.as_data()))
    assert keys.keys() >= stated.keys() - {("format_version",), ("name",)}
    for path, key in keys.items():
        assert key.kind != "text" or not isinstance(key.value, int | float), path
        if key.kind in ("number", "range", "levels"):
            assert all(key.lowest <= number <= key.highest for number in key.numbers), path


def test_keys_take_their_kinds_limits_and_units_from_the_settings(dusk):
    keys = {key.path[-1]: key for key in recipe_keys(load_recipe("dusk"))}
    radius = keys["lamp_radius_px"]
    assert (radius.kind, radius.lowest, radius.highest, radius.unit) == ("range", 1, 40, "px")
    assert (keys["black_share"].kind, keys["lamp_xy"].kind) == ("levels", "text")
    assert keys["lamp"].choices == ("random", "placed")


@pytest.mark.parametrize(
    ("before", "level", "value", "after"),
    [
        ([0, 1, 2, 3], 2, 5, [0, 1, 5, 5]),
        ([0, 1, 2, 3], 2, 0.5, [0, 0.5, 0.5, 3]),
        ([9, 6, 4, 2], 1, 3, [9, 3, 3, 2]),
        ([0, 5, 2, 3], 2, 9, [0, 5, 9, 3]),
        ([4], 1, 7, [4, 7, 4]),
    ],
)
def test_a_moved_level_keeps_a_ladder_in_order(before, level, value, after):
    assert Key((), before, "levels").moved(level, value, 3) == after


def test_levels_are_continued_within_their_limits():
    assert [Key((), [0, 0.4, 0.7], "levels", 0, 1).continued(at, 2) for at in (1.5, 2.5, 4)] == [
        0.55,
        0.85,
        1,
    ]
    assert Key((), [800, 200, 100], "levels").continued(4, 2) == 25


def test_only_what_changed_is_saved(opened, dusk, source):
    session = opened("dusk", "seed=4")
    session.edit({BLACK: [0, 0.1, 0.5, 0.6], ("severity",): 2, ("effects", "dusk", "lamp"): "random"})
    session.go_to("dusk", 1)
    assert_saves_what_it_shows(session, source)
    saved = yaml.safe_load(session.out.read_text())
    assert saved.keys() == {"seed", "severity", "subsets", "effects"}
    assert saved["effects"] == {"dusk": {"black_share": [0, 0.1, 0.5, 0.6]}}


def test_a_user_s_recipe_is_extended_from_another_folder_and_never_replaced(opened, dusk, source, tmp_path):
    (own := tmp_path / "recipes" / "own.yaml").parent.mkdir()
    own.write_text("extends: dusk\nseed: 5")
    session = opened(own)
    session.add_level()
    assert_saves_what_it_shows(session, source)
    assert yaml.safe_load(session.out.read_text()) == {
        "extends": "recipes/own.yaml",
        "severity": 4,
        "effects": {"dusk": {"black_share": [0, 0.1, 0.2, 0.3, 0.4]}},
    }
    with pytest.raises(InputError, match="a recipe that the new one extends"):
        opened(session.out)


def test_a_layout_s_camera_is_not_saved_but_a_change_to_it_is(opened, dusk, source):
    pictures = {"source": source / "leftImg8bit", "layout": "folder"}
    session = opened("dusk", **pictures)
    assert "camera" not in session.text()
    session.edit({("camera", "height_px"): 1024, ("camera", "height_m"): 1.22})
    assert_saves_what_it_shows(session, **pictures)
    assert session.view.scene.camera.height_m == 1.22


def test_a_refused_value_changes_nothing(opened, dusk):
    session = opened("dusk")
    before = session.view
    with pytest.raises(InputError, match="less than or equal to 1"):
        session.edit({BLACK: [0, 2, 2, 2]})
    assert session.view is before and not session.edits


def test_a_key_that_falls_idle_is_left_out_and_comes_back(opened, dusk):
    session = opened("dusk")
    session.place(100, 60)
    assert session.view.frame.invalid[60, 100]
    session.undo(("effects", "dusk", "lamp"))
    assert "effects" not in yaml.safe_load(session.text()) and not session.view.frame.invalid[60, 100]
    session.edit({("effects", "dusk", "lamp"): "placed"})
    assert session.view.frame.invalid[60, 100]


def test_another_file_is_replaced_only_when_asked(opened, dusk):
    session = opened("dusk")
    session.save()
    session.save()
    session.out.write_text(edited := session.out.read_text() + "seed: 3\n")
    for own in (session, opened("dusk")):
        with pytest.raises(InputError, match="exists"):
            own.save()
    assert session.out.read_text() == edited
    assert session.save(replace=True) == session.out.read_text() != edited
    session.out.write_text("my notes")
    with pytest.raises(InputError, match="exists"):
        opened("dusk")


def test_a_click_places_the_light(opened, source):
    session = opened("synflare")
    session.place(150, 12)
    assert session.view.frame.invalid[12, 150]
    assert_saves_what_it_shows(session, source)


def test_a_click_stands_the_object_there_or_is_refused(opened, source):
    session = opened("synobjs", "effects.objects.classes=[box]")
    with pytest.raises(InputError, match="cannot be put there"):
        session.place(128, 5)
    scene = session.view.planned.scene
    session.place(128, 90)
    assert_saves_what_it_shows(session, source)
    assert session.view.planned.scene == scene
    assert session.view.frame.objects[0].foot_uv == pytest.approx((128, 90), abs=1)


def test_the_frame_yields_when_the_plan_does(opened, dusk, source):
    from corruptions.effects.registry import effect_class, register_effect

    def accepts(self, layout):
        return frozenset([""] * (self.settings.lamp == "random" or layout.id != first))

    first = opened("dusk").view.planned.scene
    register_effect(
        type("Picky", (effect_class("dusk"),), {"name": "picky", "needs_labels": True, "accepts": accepts})
    )
    session = opened("dusk", "subsets.dusk.effects=picky")
    session.go_to("dusk", 1)
    scene = session.view.planned.scene
    session.edit({("effects", "picky", "lamp"): "placed"})
    assert session.settle() and (session.view.planned.position, session.view.planned.scene) == (0, scene)
    assert_saves_what_it_shows(session, source)


def test_harm_is_what_the_model_loses_outside_the_mask(opened, dusk, roads):
    view = opened("dusk", "effects.dusk.black_share=[0, 0.25]", source=roads).view
    judge = Judge(lambda image: (np.uint8(~image.any(axis=2)), None))
    harm = judge.harm(view.scene, view.frame, labelled=True)
    lost = (np.arange(256) < 64) & ~view.frame.invalid
    assert np.array_equal((harm.picture == LOST).all(axis=2), lost)
    assert (
        f"right on {1 - lost.sum() / (~view.frame.invalid).sum():.1%}" in harm.text and "100.0%" in harm.text
    )


def test_model_options_need_a_model(cli, source, tmp_path):
    refused = cli("tune", "fog", "--source", source, "--out", tmp_path / "new.yaml", "--preprocess", "unit")
    assert refused.status == 2 and "without --model" in refused.err


def test_a_light_that_the_scene_hides_is_explained(opened):
    session = opened("synflare")
    rows, columns = np.nonzero(session.view.scene.labels == 0)
    session.place(columns[-1], rows[-1])
    assert "behind_scene: false" in session.view.remark()
    session.edit({("effects", "flare", "behind_scene"): False})
    assert not session.view.remark()


def test_no_comment_says_that_the_levels_end_at_5():
    comments = str(Draft.of("bravo").comments)
    assert "each severity from 0" in comments and "0 to 5" not in comments


HEIGHT, CLASSES = ("effects", "objects", "height_px"), ("effects", "objects", "classes")


def test_names_are_offered_and_taken_as_people_type_them(opened):
    session = opened("synobjs", "effects.objects.classes=[box]")
    [key] = [key for key in session.shown_keys() if key.path == CLASSES]
    assert key.kind == "names" and {"box", "zebra", "polar bear"} <= set(key.choices)
    assert key.named("zebra") == key.named(["Zebra"]) == ["zebra"]
    assert key.named("Polar Bear, dog") == ["polar bear", "dog"]
    assert (key.picked("zebra"), key.picked("box")) == (["box", "zebra"], [])
    assert Key((), ["a", "b", "c"], "names", choices=("a", "b", "c")).picked("b") == ["b"]


@pytest.mark.parametrize("through", ["file", "--set", "edit"])
def test_a_value_that_a_click_leaves_idle_is_said_and_comes_back(opened, source, tmp_path, through):
    (own := tmp_path / "own.yaml").write_text(
        "extends: synobjs\neffects: {objects: {classes: [box]"
        + ", height_px: [99, 150]" * (through == "file")
        + "}}"
    )
    session = opened(own, *["effects.objects.height_px=[99, 150]"] * (through == "--set"))
    if through == "edit":
        session.edit({HEIGHT: [99, 150]})
    session.place(128, 90)
    assert_saves_what_it_shows(session, source)
    assert "height_px: [99, 150] does nothing without foot_share: null" in session.out.read_text()
    session.undo(("effects", "objects", "foot_share"))
    assert session.view.job.recipe.effects["objects"].height_px == (99, 150) and not session.left_out()


def test_a_saved_sun_can_be_given_back_to_the_scene(opened, source, tmp_path):
    first = opened("synflare")
    first.place(150, 12)
    first.save()
    session = opened(first.out.rename(tmp_path / "sun.yaml"))
    session.edit({("effects", "flare", "placement"): "scene"})
    assert_saves_what_it_shows(session, source)


def test_each_subset_gains_and_loses_a_heavier_level(opened, dusk):
    from corruptions.effects.registry import effect_class, register_effect

    register_effect(type("Dawn", (effect_class("dusk"),), {"name": "dawn"}))
    session = opened("dusk", "subsets.dawn.effects=dawn")
    assert session.added_level() is None
    session.go_to("dusk", 0)
    session.add_level()
    session.go_to("dawn", 0)
    session.add_level()
    assert [own.black_share for own in session.view.job.recipe.effects.values()] == [
        (0, 0.1, 0.2, 0.3, 0.4)
    ] * 2
    for subset in ("dawn", "dusk"):
        session.go_to(subset, 0)
        assert session.added_level() == 4
        session.remove_level()
    assert session.is_saved and not session.edits


@pytest.mark.parametrize(("severity", "row"), [(0, 90), (1, 72), (1, 110), (2, 80), (5, 95)])
def test_a_click_stands_the_object_there_at_any_level(opened, severity, row):
    session = opened("synobjs", "effects.objects.classes=[box]", f"severity={severity}")
    said = session.place(128, row)
    assert session.view.frame.objects[0].foot_uv == pytest.approx((128, row), abs=1.1)
    assert bool(said) == (session.view.job.recipe.severity != severity) == (severity == 0 or row == 110)


def test_unsaved_changes_wait_in_a_file_and_no_later_run_overwrites_them(opened, dusk):
    first = opened("dusk")
    first.keep_unsaved()
    assert first.unsaved.path is None
    first.edit({BLACK: [0, 0.5, 0.6, 0.7]})
    first.keep_unsaved()
    second = opened("dusk")
    second.edit({("seed",): 8})
    second.keep_unsaved()
    assert opened("fog").restorable() is None
    second.restore(second.restorable())
    assert second.edits == {("seed",): 8, BLACK: [0, 0.5, 0.6, 0.7]} and not second.is_saved
    second.save()
    assert [path.name for path in second.out.parent.iterdir()] == ["new.yaml"]


def test_a_visibility_slides_by_ratios_and_a_share_evenly():
    keys = {key.path[-1]: key for key in recipe_keys(load_recipe("fog"))}
    scale = Scale.of(keys["visibility_m"])
    one_pixel = scale.props()["max"] / 280
    assert 20 < scale.value(scale.position(20) + one_pixel) < 21
    assert (scale.value(0), scale.value(99)) == (scale.low, scale.high)
    assert not Scale.of(Key((), [0, 0.01, 0.9], "levels", 0, 1)).by_ratio
