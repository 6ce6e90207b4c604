"""What the author of an effect needs. Its arithmetic gives the same bits on every CPU."""

from corruptions.core import exact
from corruptions.core.colour import to_linear, to_srgb
from corruptions.core.conditions import Condition
from corruptions.core.exact import smoothstep
from corruptions.core.records import AssetUse, Levels, MaskRule, Range, Record, Share, at
from corruptions.core.seeding import Rng
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.image_functions import image_effect
from corruptions.generation.contract import check_effect
from corruptions.imaging.filters import blur, resize
from corruptions.imaging.noise import tiling_noise
from corruptions.scene.camera import Camera
from corruptions.scene.light import SceneLight
from corruptions.scene.scene import Changes, Frame, Layout, Scene
from corruptions.scene.weather import Weather
from corruptions.sensor.film import Film, Grade
from corruptions.sensor.sensor import Sensor

__all__ = [
    "AssetUse",
    "Camera",
    "Changes",
    "Condition",
    "Effect",
    "Film",
    "Frame",
    "Grade",
    "Layout",
    "Levels",
    "MaskRule",
    "Range",
    "Record",
    "Rng",
    "Scene",
    "SceneLight",
    "Sensor",
    "Share",
    "Stage",
    "Turn",
    "Weather",
    "at",
    "blur",
    "check_effect",
    "exact",
    "image_effect",
    "resize",
    "smoothstep",
    "tiling_noise",
    "to_linear",
    "to_srgb",
]
