"""The conditions of manifests before version 3, which state them only through their recipe."""

from typing import Any

from corruptions.core.conditions import Condition, glare_conditions, level_conditions
from corruptions.core.records import at

_OBJECTS = {
    "distance_m": "{} of distance",
    "distance_ratio": "{} the distance of level 3",
    "road_likeness": "a likeness to the road of {}",
}
# The effects of releases 0.1.0 and 0.2.0, whatever has become of them since.
_WORDING = {
    "fog": {"visibility_m": "{} of visibility", "overcast_share": "{} overcast"},
    "lensrain": {"cover_share": "{} of the glass under water", "haze_share": "{} haze"},
    "rain": {
        "cover_share": "{} of the glass under water",
        "wet_road_share": "the road {} wet",
        "overcast_share": "{} overcast",
        "mist_share": "{} mist",
        "spray_count": "{} fine droplets",
    },
    "flare": {"exposure_stops": "{} of exposure"},
    "ground": {"cover_share": "{} of the ground covered", "depth_m": "{} of depth"},
    "objects": _OBJECTS,
    "obstacles": _OBJECTS,
    "controls": _OBJECTS,
}
_DROPS_ALONE = ("cover_share", "spray_count")


def old_conditions(effect: str, recipe: dict[str, Any], severity: float) -> tuple[Condition, ...]:
    """An effect's conditions from a stored `recipe`. There are none if it has no sound group `levels`."""
    try:
        section = recipe["effects"][effect]
        lists = dict(section["levels"])
        if effect == "rain" and not section["grade"]:
            lists = {name: lists[name] for name in _DROPS_ALONE}
        elif effect == "flare":
            brightness = at(lists.pop("brightness_factor"), severity)
            glare = glare_conditions(brightness, section["glare_at_200_px_linear"])
            return *glare, *level_conditions(lists, _WORDING[effect], severity)
        elif effect == "fog":
            lists["visibility_m"] = [at(lists["visibility_m"], severity) / at(lists["onset_share"], severity)]
        return level_conditions(lists, _WORDING.get(effect, {}), severity)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return ()
