"""What each level means in the world's units."""

from pathlib import Path

import pytest

from corruptions import Job, load_recipe
from corruptions.assets.library import AssetLibrary
from corruptions.core.conditions import Condition, described
from corruptions.core.records import Levels, Record
from corruptions.effects.base import Effect
from corruptions.effects.registry import built_in_effects, effect_class
from corruptions.formats.manifest import Header, read_manifest
from tests.streets import write_source


def effect_of(name, *overrides):
    recipe = load_recipe("fog", overrides=[f"subsets.fog.effects=[{name}]", *overrides])
    return effect_class(name)(recipe.effects[name], AssetLibrary())


@pytest.mark.parametrize("name", built_in_effects())
def test_no_two_levels_of_an_effect_are_described_alike(name):
    effect = effect_of(name)
    labels = [described(effect.conditions(level)) for level in range(1, 6)]
    assert all(labels) and len(set(labels)) == 5


def test_rain_names_the_weather_that_comes_with_its_drops():
    names = [condition.name for condition in effect_of("rain").conditions(3)]
    assert names[0] == "cover_share" and {"wet_road_share", "overcast_share", "mist_share"} <= set(names)
    drops_alone = effect_of("rain", "effects.rain.grade=false").conditions(3)
    assert [condition.name for condition in drops_alone] == ["cover_share", "spray_count"]


def test_an_effect_that_words_nothing_is_described_by_its_keys():
    class Settings(Record):
        soot_depth_mm: Levels[float] = (0, 1, 3)
        opacity: Levels[float] = (0, 1, 1)
        cover_share: Levels[float] = (0, 0.1, 0.3)
        grit: Levels[float] = (2,)

    class Soot(Effect):
        sample = render = None

    soot = Soot(Settings.model_validate(Settings().model_dump()), AssetLibrary())
    assert described(soot.conditions(1.5)) == "soot depth 2 mm, with cover 20%"
    assert described(soot.conditions(0.5)) == "soot depth 0.5 mm, with opacity 0.5 and cover 5%"


def test_visibility_is_interpolated_by_ratio_and_shares_by_difference():
    assert Condition.of("visibility_m", 400).towards(Condition.of("visibility_m", 100), 0.5) == 200
    assert Condition.of("cover_share", 0.1).towards(Condition.of("cover_share", 0.4), 0.5) == 0.25


def test_a_manifest_keeps_the_conditions_of_a_chain_with_the_main_ones_first(tmp_path):
    recipe = load_recipe("fog", overrides=["subsets.fog.effects=[lensrain, fog]"])
    job = Job(recipe, write_source(tmp_path, 1))
    stored = Header.model_validate_json(job.header(2).model_dump_json())
    fog, water = stored.conditions("fog")[:2]
    assert (fog.name, fog.value) == ("fog_visibility_m", recipe.effects["fog"].levels.visibility_m[2])
    assert water.name == "lensrain_cover_share"
    assert job.header(0).conditions("fog") == ()


def test_an_old_manifest_has_its_conditions_from_its_recipe():
    old = read_manifest(Path(__file__).parents[1] / "stored/v1/dataset")
    assert described(old.conditions("synflare")) == "+4 stops of glare, with -1 stops of exposure"
    assert described(old.conditions("synrain")) == (
        "17% of the glass under water, with the road 68% wet, 100% overcast, 5% mist and 120 fine droplets"
    )
    assert "effect_conditions" not in old.model_dump()
    assert old.model_copy(update={"recipe": {"effects": {"rain": 1}}}).conditions("synrain") == ()


@pytest.mark.parametrize(
    ("name", "wording", "label"),
    [
        ("visibility_m", "{} of visibility", "visibility (m)"),
        ("sky_lux", "{} from the sky", "light from the sky (lux)"),
        ("noise_steps", "noise of {} grey levels", "noise"),
        ("sharpening_share", "halos of {}", "halos (%)"),
        ("wet_road_share", "the road {} wet", "the road wet (%)"),
    ],
)
def test_a_quantity_reads_whole_without_its_amount(name, wording, label):
    assert Condition.of(name, 0.5, wording).axis_label == label
