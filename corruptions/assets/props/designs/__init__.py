"""The designs of each class."""

from corruptions.assets.props.designs import (
    bathroom,
    benches,
    billboards,
    boxes,
    plants,
    tables,
    upholstery,
    vases,
)
from corruptions.assets.props.designs.base import Design

DESIGNS: dict[str, tuple[Design, ...]] = {
    "armchair": upholstery.ARMCHAIRS,
    "bathtub": bathroom.BATHTUBS,
    "bench": benches.BENCHES,
    "billboard": billboards.BILLBOARDS,
    "box": boxes.BOXES,
    "plant": plants.PLANTS,
    "sofa": upholstery.SOFAS,
    "table": tables.TABLES,
    "toilet": bathroom.TOILETS,
    "vase": vases.VASES,
}
