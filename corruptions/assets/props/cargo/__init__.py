"""Lost cargo: the small things that lie on real roads, 10 to 60 cm tall."""

from functools import cache

from corruptions.assets.props.cargo import crates, luggage, moulded, rubble, soft
from corruptions.assets.props.cargo.wear import battered, tipped, upturned
from corruptions.assets.props.designs import boxes
from corruptions.assets.props.designs.base import Design, draw_specimen
from corruptions.assets.specimen import Specimen
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render.mesh import X, Z

_SEEDS_COMPARED = 8
_BROADSIDE, _ANY_WAY = (0.1, 0.9), (0.0, exact.PI)
_BUCKET = battered(moulded.bucket, warp_m=0.012, crush_share=0.2)
_CANISTER = battered(moulded.canister, warp_m=0.008, crush_share=0.2)
_JERRYCAN = battered(moulded.jerrycan, warp_m=0.004, crush_share=0.12)
_BOTTLE_CRATE, _AIRY_CRATE = (battered(crate, warp_m=0.006) for crate in (crates.for_bottles, crates.airy))
_SUITCASE = battered(luggage.suitcase, warp_m=0.012, crush_share=0.12)
_SEALED, _OPENED = (battered(box, warp_m=0.02, crush_share=0.6) for box in (boxes.sealed, boxes.opened))
_TYRE = battered(rubble.tyre, warp_m=0.008)

DESIGNS: dict[str, tuple[Design, ...]] = {
    "bag": (
        Design(soft.bin_bag, (0.46, 0.62), (0.32, 0.48), (0.38, 0.5), _ANY_WAY),
        Design(soft.sack, (0.5, 0.8), (0.16, 0.28), (0.35, 0.5), _BROADSIDE),
        Design(soft.holdall, (0.5, 0.7), (0.24, 0.32), (0.28, 0.34), _BROADSIDE),
        Design(luggage.rucksack, (0.55, 0.7), (0.18, 0.26), (0.36, 0.44), _BROADSIDE),
    ),
    "ball": (Design(moulded.ball, (0.2, 0.25), (0.2, 0.25), (0.2, 0.25), _ANY_WAY),),
    "bucket": (
        Design(_BUCKET, (0.28, 0.34), (0.25, 0.33), (0.28, 0.34), _ANY_WAY),
        Design(tipped(_BUCKET, Z, lean_rad=0.13), (0.25, 0.33), (0.28, 0.34), (0.28, 0.34), _ANY_WAY),
        Design(upturned(_BUCKET), (0.28, 0.34), (0.24, 0.32), (0.28, 0.34), _ANY_WAY),
    ),
    "canister": (
        Design(_JERRYCAN, (0.33, 0.36), (0.4, 0.47), (0.15, 0.17), _ANY_WAY),
        Design(tipped(_JERRYCAN, X), (0.33, 0.36), (0.15, 0.17), (0.4, 0.47), _ANY_WAY),
        Design(tipped(moulded.gas_bottle, Z), (0.5, 0.6), (0.23, 0.3), (0.23, 0.3), _ANY_WAY),
        Design(_CANISTER, (0.27, 0.35), (0.33, 0.46), (0.15, 0.2), _BROADSIDE),
        Design(tipped(_CANISTER, Z), (0.33, 0.46), (0.27, 0.33), (0.15, 0.2), _BROADSIDE),
    ),
    "carton": (
        Design(_SEALED, (0.35, 0.6), (0.22, 0.42), (0.28, 0.4), _BROADSIDE),
        Design(_OPENED, (0.62, 0.8), (0.38, 0.5), (0.42, 0.52), _BROADSIDE),
        Design(_SEALED, (0.6, 1.0), (0.12, 0.22), (0.25, 0.45), _ANY_WAY),
        Design(tipped(_SEALED, X), (0.3, 0.55), (0.3, 0.5), (0.2, 0.35), _ANY_WAY),
    ),
    "crate": (
        Design(_BOTTLE_CRATE, (0.36, 0.42), (0.26, 0.35), (0.27, 0.32), _ANY_WAY),
        Design(tipped(_BOTTLE_CRATE, Z), (0.27, 0.33), (0.36, 0.42), (0.27, 0.32), _ANY_WAY),
        Design(_AIRY_CRATE, (0.45, 0.6), (0.2, 0.32), (0.3, 0.4), _ANY_WAY),
        Design(tipped(_AIRY_CRATE, X), (0.45, 0.6), (0.32, 0.4), (0.2, 0.28), _ANY_WAY),
        Design(upturned(_AIRY_CRATE), (0.45, 0.6), (0.2, 0.32), (0.3, 0.4), _ANY_WAY),
        Design(crates.stacked, (0.42, 0.56), (0.48, 0.58), (0.32, 0.4), _ANY_WAY),
    ),
    "exhaust": (Design(rubble.exhaust, (0.85, 1.3), (0.17, 0.34), (0.18, 0.25), _BROADSIDE),),
    "pallet": (Design(rubble.pallet, (1.0, 1.2), (0.135, 0.15), (0.75, 0.8), _ANY_WAY),),
    "plank": (
        Design(rubble.beam, (0.8, 1.5), (0.1, 0.15), (0.1, 0.18), _BROADSIDE),
        Design(rubble.planks, (0.9, 1.5), (0.1, 0.14), (0.3, 0.42), _BROADSIDE),
        Design(rubble.branch, (0.8, 1.3), (0.14, 0.22), (0.2, 0.3), _BROADSIDE),
    ),
    "rock": (
        Design(rubble.rock, (0.26, 0.45), (0.15, 0.28), (0.22, 0.36), _ANY_WAY),
        Design(rubble.masonry, (0.4, 0.6), (0.16, 0.24), (0.26, 0.36), _ANY_WAY),
    ),
    "suitcase": (
        Design(_SUITCASE, (0.55, 0.72), (0.4, 0.52), (0.2, 0.28), _BROADSIDE),
        Design(tipped(_SUITCASE, X), (0.55, 0.72), (0.2, 0.28), (0.4, 0.52), _ANY_WAY),
        Design(tipped(luggage.trolley, X), (0.85, 0.95), (0.2, 0.25), (0.36, 0.42), _ANY_WAY),
        Design(luggage.burst, (0.7, 0.85), (0.26, 0.4), (0.48, 0.56), _BROADSIDE),
    ),
    "tyre": (
        Design(_TYRE, (0.56, 0.7), (0.17, 0.24), (0.56, 0.7), _ANY_WAY),
        Design(_TYRE, (0.56, 0.7), (0.17, 0.24), (0.56, 0.7), _ANY_WAY),
        Design(tipped(_TYRE, X, lean_rad=0.06), (0.54, 0.6), (0.54, 0.6), (0.19, 0.23), (0.5, 1.4)),
        Design(rubble.tread, (0.6, 1.0), (0.16, 0.3), (0.24, 0.32), _BROADSIDE),
    ),
}
CLASSES: tuple[str, ...] = tuple(DESIGNS)


def specimen(name: str, seed: int) -> Specimen:
    """The piece that a seed gives: one of the class's designs, in one of its sizes."""
    return draw_specimen(DESIGNS[name], Rng("cargo", name, int(seed)))


@cache
def narrowest_seed(name: str) -> int:
    """Of a class's first seeds, the one whose piece takes the least of a road's width when it lies end on."""
    pieces = [specimen(name, seed) for seed in range(_SEEDS_COMPARED)]
    widths_m = [min(piece.width_m, piece.depth_m) for piece in pieces]
    return widths_m.index(min(widths_m))
