"""Levels fitted to a model."""

import math

import numpy as np
import pytest

from corruptions import Filter, InputError, Job, benchmark, fit_levels, load_recipe
from corruptions.tuning.draft import Draft
from corruptions.tuning.ladder import FittedLevel, Ladder
from corruptions.tuning.search import Round, search


def sees_road(image):
    return np.uint8(~image.any(axis=2)), np.full(image.shape[:2], 0.9)


def searched(curve, targets, limit=math.inf, first=0):
    def measure(places):
        kept = [curve(place) for place in places]
        return (
            Round(places, kept, [None] * len(kept), [None] * len(kept), 1, 0.01)
            if places[-1] <= limit
            else None
        )

    return search(measure, targets, first=first, usual=5, last=10)[0]


@pytest.mark.parametrize(
    "curve",
    [lambda x: math.exp(-x), lambda x: 1 - (x / 9) ** 3, lambda x: 0.35 + 0.65 / (1 + (x / 3) ** 4)],
)
def test_the_search_meets_targets_on_steep_late_and_flattening_curves(curve):
    targets = [0.95, 0.85, 0.7, 0.55, 0.4]
    best = searched(curve, targets)
    assert best.kept == pytest.approx(targets, abs=0.01) and list(best.places) == sorted(best.places)


def test_the_search_ends_where_the_path_does():
    assert searched(lambda x: 1 - x / 50, [0.9, 0.5]).places == pytest.approx([5, 10], abs=0.5)
    assert 6 < searched(lambda x: 1 - x / 50, [0.9, 0.5], limit=7).places[-1] <= 7
    assert searched(lambda x: 0.6 - x / 20, [0.9, 0.4], first=1).places == pytest.approx([1, 4], abs=0.2)


def test_fitted_levels_are_those_that_arithmetic_gives(cli, dusk, roads, tmp_path):
    """The model loses just the black columns. The path ends at twice the last level, with 60% black."""
    out, model = tmp_path / "fitted.yaml", f"{dusk}:sees_road"
    command = ("levels", "dusk", "--plugin", dusk, "--model", model, "--source", roads, "--workers", 1)
    result = cli(*command, "--keep", "0.95,0.75,0.5,0.2", "--out", out)
    assert result.status == 0 and "Fitting dusk, round 2" in result.err
    assert load_recipe(out).effects["dusk"].black_share == pytest.approx([0, 0.05, 0.25, 0.5, 0.6], abs=0.012)
    rows = result.out.splitlines()[2:6]
    assert ["OUT OF REACH" in row for row in rows] == [False, False, False, True]
    assert ["extrapolated" in row for row in rows] == [False, False, True, True]
    assert all(" to " in row and f"# {row}" in out.read_text() for row in rows)

    curve = benchmark(sees_road, Job(out, roads), workers=1).curves["dusk_miou_valid"].values
    assert [f"{kept / curve[0]:.3f}" for kept in curve[1:]] == [row.split()[2] for row in rows]
    again = cli(*command, "--out", out)
    assert again.status == 2 and "exists" in again.err


def test_a_level_that_repeats_another_says_so():
    levels = tuple(FittedLevel(0.5, 0.5, None, place, "met") for place in (1, 2, 2))
    rows = Ladder("things", "objects", 3, levels, 5).lines()[2:]
    assert ["THE SAME AS LEVEL 2" in row for row in rows] == [False, False, True]


def test_a_fitted_recipe_takes_no_old_level_for_a_new_one(tmp_path):
    edits = {("severity",): 2, ("effects", "objects", "levels", "distance_ratio"): [2, 2, 1]}
    text = Draft.of("synobjs").edited(edits).text(tmp_path / "new.yaml", [], renumbered=True)
    assert "official look" not in text and "at old level 3" in text


@pytest.mark.slow
def test_a_miss_is_marked_though_objects_are_counted_whole(source, tmp_path):
    [ladder] = fit_levels(
        sees_road, "synobjs", source, tmp_path / "fitted.yaml", keep=[0.3], only=Filter(limit=1), workers=1
    )
    assert ladder.levels[0].outcome == "near"


def test_without_labels_the_clean_prediction_is_kept(dusk, roads, tmp_path):
    out = tmp_path / "fitted.yaml"
    [ladder] = fit_levels(
        sees_road, "dusk", roads / "leftImg8bit", out, keep=[0.85], layout="folder", workers=1
    )
    assert (ladder.measure, ladder.levels[0].outcome) == ("prediction", "met")
    assert load_recipe(out).effects["dusk"].black_share == pytest.approx([0, 0.15], abs=0.012)
    assert load_recipe(out).last_level == Job(out, roads).recipe.severity == 1


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["bravo", "fog", "lensrain", "obstacles", "controls"])
def test_every_shipped_effect_can_be_fitted_and_made(source, tmp_path, recipe):
    from corruptions import load_predictor
    from tests.streets import colour_model

    out, only = tmp_path / "fitted.yaml", Filter(limit=1)
    ladders = fit_levels(
        load_predictor(colour_model), recipe, source, out, keep=[0.8, 0.05], only=only, workers=1
    )
    job = Job(out, source)
    assert job.recipe.last_level == 2 and [ladder.subset for ladder in ladders] == list(job.recipe.subsets)
    for planned, ladder in zip(job.plan(only, workers=1), ladders, strict=True):
        assert (ladder.measure == "objects") == (ladder.subset in ("synobjs", "obstacles"))
        assert not np.array_equal(job.render(planned, 2).image, job.read(planned.scene).image)


@pytest.mark.parametrize(
    ("keep", "overrides", "message"),
    [
        ([0.5, 0.7], [], "falling shares"),
        ([95, 85], [], "between 1 and 0"),
        ([0.5], ["effects.dusk.black_share=0.2"], "No key of dusk changes"),
        ([0.5], ["subsets.second.effects=dusk"], "dusk and second share dusk"),
    ],
)
def test_what_cannot_be_fitted_is_refused_before_the_model_runs(
    dusk, roads, tmp_path, keep, overrides, message
):
    with pytest.raises(InputError, match=message):
        fit_levels(pytest.fail, "dusk", roads, tmp_path / "fitted.yaml", keep=keep, overrides=overrides)
