"""What a design is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corruptions.assets.specimen import Specimen
from corruptions.core.seeding import Rng
from corruptions.render.mesh import Assembly

Span = tuple[float, float]
SIDES = (-1.0, 1.0)


@dataclass(frozen=True)
class Design:
    """One style of a class, and the sizes that it comes in."""

    build: Callable[[Rng, float, float, float], Assembly]  # Takes width, height and depth, and comes close.
    width_m: Span
    height_m: Span
    depth_m: Span
    turn_rad: Span = (0.25, 0.65)  # From facing the camera, either way: enough to show its depth.


def draw_specimen(designs: Sequence[Design], rng: Rng) -> Specimen:
    """One of some designs, in one of its sizes."""
    design = rng.choice(designs)
    spans = design.width_m, design.height_m, design.depth_m
    drawn = {span: rng.uniform(*span) for span in dict.fromkeys(spans)}  # Round stays round.
    width, height, depth = (drawn[span] for span in spans)
    turning = rng.fork("yaw")
    return Specimen(
        width_m=width,
        height_m=height,
        depth_m=depth,
        build=lambda: design.build(rng.fork("build"), width, height, depth),
        yaw_rad=turning.uniform(*design.turn_rad) * turning.choice((-1, 1)),
    )
