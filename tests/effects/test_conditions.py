"""What each level means in the world's units."""

import pytest

from corruptions import load_recipe
from corruptions.assets.library import AssetLibrary
from corruptions.core.conditions import Condition, described
from corruptions.core.records import Levels, Record
from corruptions.effects.base import Effect
from corruptions.effects.registry import built_in_effects, effect_class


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
