"""From a stance and a seed to where each bone is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corruptions.assets.animals.anatomy import TORSO, Joint, Limb, Reach, Species, Stance
from corruptions.assets.animals.forms import FORWARD, SIDE, UP, combined, frame, rotation
from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render.shapes import cross, lengths, unit

_SIDEWAYS = np.array([0.0, 0.0, 1.0])
_SWING = 0.24  # The share of a walker's cycle for which a foot is off the ground.
_SWAY_DEG = 5.0  # The farthest that the torso leans over the legs that bear it.
_TOE_OUT_DEG = (-4.0, 18.0)
_RESTING_CHANCE = 0.5  # That one who stands takes the weight off a hind foot.


@dataclass(frozen=True, eq=False)
class Bone:
    """Takes a point of the rest pose to `to` + (point - `pivot`) times `turn`."""

    pivot: F64
    to: F64
    turn: F64

    def carry(self, point: F64) -> F64:
        return self.to + combined(point - self.pivot, self.turn)

    def after(self, other: "Bone") -> "Bone":
        """This bone, once `other` has moved the whole part of the body that it is in."""
        return Bone(self.pivot, other.carry(self.to), combined(self.turn, other.turn))


def _points(joints: Sequence[Joint], side: float = 1.0) -> F64:
    return np.array([(joint[0], joint[1], side * joint[2]) for joint in joints], np.float64)


def _bones(rest: F64, posed: F64, sides: F64) -> list[Bone]:
    """The bones between the joints of a chain, given which way their sides now face."""
    before, after = frame(np.diff(rest, axis=0), _SIDEWAYS), frame(np.diff(posed, axis=0), sides)
    turns = combined(np.swapaxes(before, 1, 2), after[:, None])
    return [Bone(*bone) for bone in zip(rest, posed, turns, strict=False)]


def _bent(joints: Sequence[Joint], root: Bone, yaws: F64, pitches: F64) -> list[Bone]:
    """A chain whose links turn by these angles, and that lies along the ground where it meets it."""
    rest = _points(joints)
    posed, turns = [root.carry(rest[0])], [rotation(*angles) for angles in zip(yaws, pitches, strict=True)]
    for link, turn, joint in zip(np.diff(rest, axis=0), turns, joints[1:], strict=True):
        step = combined(link, turn)
        if step[UP] < (least := min(joint[3] - posed[-1][UP], 0.0)):
            step = -turn[FORWARD] * math.sqrt(max(float(lengths(link) * lengths(link)) - least * least, 1.0))
            step[UP] = least
        posed.append(posed[-1] + step)
    return _bones(rest, np.array(posed), np.array(turns)[:, SIDE])


def _reaching(limb: Limb, side: float, torso: Bone, reach: Reach, toe_out: float) -> list[Bone]:
    """Bend the elbow or knee, the way that it bends at rest, so that the foot lands where it is asked."""
    rest, mirror = _points(limb.joints, side), np.array([1.0, 1.0, side])
    knuckles = np.array(reach.knuckles) * mirror
    wrist = knuckles + combined(rest[2] - rest[3], rotation(pitch=reach.tilt))
    tips = knuckles + combined(rest[4] - rest[3], rotation(side * toe_out, reach.curl))
    top, (upper, lower) = torso.carry(rest[0]), lengths(np.diff(rest[:3], axis=0))
    way, span = unit(wrist - top), min(float(lengths(wrist - top)), 0.998 * (upper + lower))
    top = wrist - way * span  # A shoulder blade slides, where the limb would be too short.
    along = (span * span + upper * upper - lower * lower) / (2 * span)
    sense = math.copysign(1.0, cross(rest[2] - rest[0], rest[1] - rest[0])[SIDE])
    bend = unit(unit(cross(_SIDEWAYS, way)) * sense + _SIDEWAYS * (side * reach.splay))
    elbow = top + way * along + bend * math.sqrt(max(upper * upper - along * along, 0.0))
    return _bones(rest, np.array([top, elbow, wrist, knuckles, tips]), _SIDEWAYS)


def _stepping(limb: Limb, stride: float, phase: float, fore: bool) -> Reach:
    """A walker's foot: it moves back along the ground, then folds and swings forward."""
    f, y, s = limb.joints[3][:3]
    lifted = (phase - 1 + _SWING) / _SWING
    if lifted < 0:
        ahead = 0.5 - phase / (1 - _SWING)
        arc = 0.0
    else:
        ahead, arc = float(exact.smoothstep(0.0, 1.0, lifted)) - 0.5, 4 * lifted * (1 - lifted)
    slant, fold = 57 * ahead * stride / limb.joints[0][UP], arc * (1 - 0.6 * lifted)
    tilt = slant - (75 if fore else 28) * fold
    return Reach((f + ahead * stride, y + 0.2 * stride * arc, s * 0.72), tilt, -80 * fold)


def _eased(reach: Reach, limb: Limb, rng: Rng) -> Reach:
    """A little off what the table says, since no animal sets two feet down alike."""
    f, y, s = reach.knuckles
    play = 0.05 * limb.joints[0][UP]
    return replace(reach, knuckles=(f + rng.uniform(-play, play), y, s * rng.uniform(0.88, 1.15)))


def _resting(reach: Reach, limb: Limb) -> Reach:
    """A foot that bears no weight: drawn forward, with only its toes on the ground."""
    f, y, s = reach.knuckles
    toes = 0.3 * (limb.joints[4][FORWARD] - limb.joints[3][FORWARD]) + 0.02 * limb.joints[0][UP]
    return Reach((f + toes, y + toes, s), reach.tilt - 8, -30)


def _reaches(limb: Limb, stance: Stance, fore: bool, phase: float, rng: Rng) -> list[Reach]:
    """For each side. Four-footed walkers put a hind foot down just before the fore foot of the same side."""
    if given := stance.fore if fore else stance.hind:
        pair = (given[0], given[-1]) if phase < 0.5 else (given[-1], given[0])
        return [_eased(reach, limb, rng) for reach in pair]
    if stance.stride:
        return [_stepping(limb, stance.stride, (phase - 0.2 * fore + lag) % 1, fore) for lag in (0, 0.5)]
    apart = limb.joints[0][UP] * rng.uniform(0.08, 0.24 if fore else 0.36)
    ahead, behind = (_stepping(limb, apart, (1 - _SWING) * at, fore) for at in (0.05, 0.95))
    if not fore and rng.chance(_RESTING_CHANCE):
        ahead = _resting(ahead, limb)
    return [_eased(reach, limb, rng) for reach in rng.shuffled((ahead, behind))]


def _curved(bones: dict[str, Bone], middle: F64, bend: float) -> dict[str, Bone]:
    """The body bent sideways about an upright through its middle, which keeps every foot on the ground."""
    rear, front = (Bone(middle, middle, rotation(yaw)) for yaw in (-bend / 2, bend / 2))
    return {
        name: bone.after(rear if name.startswith(("hips", "hind", "tail")) else front)
        for name, bone in bones.items()
        if name != "waist"
    } | {"waist": bones["waist"]}


def skeleton(species: Species, stance: Stance, look: float, rng: Rng) -> dict[str, Bone]:
    """Bones by name, with the head turned `look` degrees to the side. The spine curves the same way."""
    hips, shoulders = (_points(limb.joints, 0.0)[0] for limb in (species.hind, species.fore))
    drop, sway = stance.drop + 0.05 * stance.stride, rng.uniform(-_SWAY_DEG, _SWAY_DEG)
    bend = species.bend * min(max(look / species.look + rng.uniform(-0.4, 0.4), -1.0), 1.0)
    look -= bend / 2
    torso = Bone(hips, hips - (0.0, drop, 0.0), rotation(pitch=stance.pitch, roll=sway))
    bones, phase = dict.fromkeys(TORSO, torso), rng.random()
    for name, limb in species.limbs.items():
        if name == "fore" and species.armless and not stance.fore:
            bones |= {f"fore{i}{mark}": torso for i in range(4) for mark in ("", "'")}
            continue
        reaches = _reaches(limb, stance, name == "fore", phase, rng)
        for side, mark, reach in zip((1.0, -1.0), ("", "'"), reaches, strict=True):
            posed = _reaching(limb, side, torso, reach, rng.uniform(*_TOE_OUT_DEG))
            bones |= {f"{name}{i}{mark}": bone for i, bone in enumerate(posed)}

    def bend_chain(name: str, root: Bone, yaws: tuple[float, float], pitches: tuple[float, float]) -> None:
        if joints := species.chains[name]:
            share = np.arange(1, len(joints)) / (len(joints) - 1)
            angles = (first + (last - first) * share for first, last in (yaws, pitches))
            bones.update({f"{name}{i}": bone for i, bone in enumerate(_bent(joints, root, *angles))})

    raised, lifted, nod = rng.uniform(*stance.neck), rng.uniform(*stance.tail), rng.uniform(*stance.nod)
    bend_chain("neck", torso, (0.0, 0.6 * look), (raised, raised))
    bend_chain("tail", torso, (0.0, rng.uniform(-100, 100)), (-0.5 * lifted, -1.5 * lifted))
    poll = _points(species.neck)[-1]
    turn = rotation(look, nod, rng.uniform(-9, 9))
    bones["head"] = Bone(poll, bones[f"neck{len(species.neck) - 2}"].carry(poll), turn)
    bend_chain("trunk", bones["head"], (look, look + rng.uniform(-40, 40)), (nod, rng.uniform(*stance.trunk)))
    return _curved(bones, torso.carry((hips + shoulders) / 2), bend)
