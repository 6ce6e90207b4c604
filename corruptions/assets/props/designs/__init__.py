"""The designs of each class."""

from corruptions.assets.props.designs import upholstery
from corruptions.assets.props.designs.base import Design

DESIGNS: dict[str, tuple[Design, ...]] = {
    "armchair": upholstery.ARMCHAIRS,
    "sofa": upholstery.SOFAS,
}
