"""Built-in animals: one body plan, posed and coated by a seed after each species' table."""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from corruptions.assets.animals.anatomy import TORSO, Species, flesh, head_forms
from corruptions.assets.animals.coat import Markings, Painter
from corruptions.assets.animals.forms import (
    AXES,
    BLEND,
    HIGH,
    LENGTH,
    LOW,
    UP,
    boxed,
    combined,
    pack,
)
from corruptions.assets.animals.posing import skeleton
from corruptions.assets.animals.skin import bind, skin, with_margins
from corruptions.assets.animals.species import SPECIES
from corruptions.assets.specimen import Specimen
from corruptions.core.arrays import F64, Mask
from corruptions.core.seeding import Rng, rounded
from corruptions.render.materials import Material
from corruptions.render.mesh import Assembly, Part, Topology

__all__ = ["CLASSES", "specimen"]

CLASSES: tuple[str, ...] = tuple(sorted(SPECIES))

# Degrees from facing the camera. Most animals are met from the front or the side, and a few walk away.
_HEADINGS = ((0, 30), (25, 60), (25, 60), (45, 80), (45, 80), (70, 100), (70, 100), (100, 180))


@dataclass(frozen=True, eq=False)
class _Rest:
    """A species' flesh in the rest pose, with a row or an entry for each form."""

    rows: F64
    flows: F64
    bones: list[str]
    of_head: Mask


@cache
def _rest(species: Species) -> _Rest:
    forms = flesh(species)
    unpaired = {f"{bone}'": bone for bone in (*TORSO, "head")}
    bones = [unpaired.get(form.bone, form.bone) for form in forms]
    return _Rest(pack(forms), np.array([form.flow for form in forms]), bones, np.array(bones) == "head")


@cache
def _markings(species: Species) -> Markings:
    body = with_margins(_rest(species).rows, 3 * species.cell)
    return Markings.of(species.coat, [*species.body, *head_forms(species)], body)


def _model(species: Species, rows: F64, turns: F64, rng: Rng) -> Assembly:
    rest, coat, rng = _rest(species), species.coat, rng.fork("coat")
    mesh = skin(rows, rest.of_head, species.cell)
    maps = np.zeros((len(rows), 6, 4), np.float32)  # To the place at rest, and to the lie of the hair.
    maps[:, :3, :3] = turns
    maps[:, :3, 3] = rest.rows[:, :AXES] - combined(rows[:, :AXES], np.swapaxes(turns, 1, 2))
    maps[:, 3:, 3] = combined(rest.flows, turns)
    _, *at_rest, lie_f, lie_up, lie_side = bind(with_margins(rows, species.cell), maps, mesh.points)
    crease = np.maximum(1 + mesh.curvature * np.float32(0.42 * species.cell), np.float32(0.45))
    warmth, gain = rng.uniform(-0.06, 0.06), rng.uniform(0.85, 1.1)
    tint = np.array([[gain * (1 + warmth)], [gain], [gain * (1 - warmth)]], np.float32)
    hide = Painter(coat, _markings(species), rng.seed(), tint)
    white = (1.0, 1.0, 1.0)
    material = Material(colour=white, second=white, gloss=1.0, roughness=0.45, sheen=0.15, hide=hide)
    forward, up, side = mesh.points
    part = Part(
        np.stack([side, up, -forward], axis=1, dtype=np.float64),
        np.stack([*(np.float32(0.01) * row for row in at_rest), crease], axis=1, dtype=np.float64),
        Topology(mesh.faces, mesh.rough_faces, np.arange(len(up), dtype=np.int32)),
        material,
        lie=np.stack([lie_side, lie_up, -lie_f], axis=1, dtype=np.float64),
    )
    return Assembly([part])


def specimen(name: str, seed: int) -> Specimen:
    """The individual that a seed gives: its kind, build, stance and heading. Its mesh is built when drawn."""
    rng = Rng("animal", name, int(seed))
    species = rng.choice(SPECIES[name])
    heading = rng.uniform(*rng.choice(_HEADINGS)) * rng.choice((-1, 1))
    stance = rng.choice(species.stances)
    farthest = stance.look_share * species.look
    look = min(max(-heading * rng.uniform(0.0, 1.1), -farthest), farthest) + rng.uniform(-12, 12)
    bones, rest = skeleton(species, stance, look, rng), _rest(species)
    pivots, places, turns = (
        np.array([getattr(bones[bone], part) for bone in rest.bones]) for part in ("pivot", "to", "turn")
    )
    rows = rest.rows.copy()
    rows[:, :AXES] = places + combined(rows[:, :AXES] - pivots, turns)
    rows[:, AXES:LENGTH] = combined(rows[:, AXES:LENGTH].reshape(-1, 3, 3), turns[:, None]).reshape(-1, 9)
    rows[np.isin(rest.bones, TORSO), BLEND - 1] *= rng.uniform(0.92, 1.08)  # Lean or well fed.
    boxes = boxed(rows[rows[:, BLEND] >= 0], 0.0)  # Forms that carve take no room.
    low, high = boxes[:, LOW:HIGH].min(axis=0), boxes[:, HIGH:].max(axis=0)
    low[UP] = 0.0
    scale = 0.01 * rng.uniform(*species.scale)
    depth_m, height_m, width_m = (rounded(scale * size) for size in (high - low).tolist())
    return Specimen(
        width_m=width_m,
        height_m=height_m,
        depth_m=depth_m,
        build=partial(_model, species, rows, turns, rng),
        yaw_rad=rounded(heading * math.pi / 180),
    )
