"""The body plan that every species shares, and the flesh that follows from a skeleton.

A species is described standing square with its head level. That is its rest pose, in which its coat is laid.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from corruptions.assets.animals.forms import SIDE, Form, rod
from corruptions.render.mesh import Vector

# Forward, up, side and radius. A limb's joint adds the radius of the muscle below it.
Joint = tuple[float, ...]
TORSO = ("hips", "waist", "chest")  # Its bones.


@dataclass(frozen=True)
class Limb:
    """Shoulder, elbow, wrist, knuckles and toe tips; or hip, knee, hock, ball and toe tips."""

    joints: Sequence[Joint]
    blend: float  # How far it melts into the torso.
    wide: Sequence[float] = (0.65, 0.85, 0.95, 1.0)  # For each bone: thickness sideways over that lengthwise.
    toes: int = 1
    spread: float = 0.0  # Between the tips of neighbouring toes.


@dataclass(frozen=True)
class Reach:
    """Where a limb ends in a stance."""

    knuckles: Vector
    tilt: float = 0.0  # Degrees by which the bone above them swings forward,
    curl: float = 0.0  # and the toes up.
    splay: float = 0.0  # How far the elbow or knee points outwards.


@dataclass(frozen=True, kw_only=True)
class Stance:
    """A way of holding the body. Angles are degrees, and pairs are ranges that individuals draw from."""

    drop: float = 0.0  # Of the hips.
    pitch: float = 0.0  # Of the torso, about the hips.
    fore: Sequence[Reach] = ()  # One for both sides or one for each. With none, the feet stay where they are.
    hind: Sequence[Reach] = ()
    stride: float = 0.0  # How far apart a walker's feet get.
    neck: tuple[float, float] = (-8, 8)  # Up from the rest pose, whatever the torso's pitch.
    nod: tuple[float, float] = (-15, 0)  # The head, up from level.
    tail: tuple[float, float] = (-10, 10)  # Up from the rest pose.
    trunk: tuple[float, float] = (-25, 35)  # How far its tip swings forward.
    look_share: float = 1.0  # Of the farthest that the species turns its head. One that feeds turns it less.


@dataclass(frozen=True, kw_only=True)
class Coat:
    """What holds for all of the skin until a marking says otherwise."""

    colour: int
    fur: float  # The hair's length.
    lift: float = 0.35  # How far it stands off the skin.
    gloss: float = 0.1
    grizzle: float = 0.25  # How much one hair differs from the next.
    lumps: tuple[float, float] = (3.0, 0.25)  # The size and steepness of tufts, or of the hide's unevenness.
    blotch: float = 0.2
    dust: float = 0.3
    wrinkles: float = 0.0
    ink: float = 0.0  # The share that the pattern covers.
    ink_colour: int = 0x15110F
    pattern: str = "stripes"  # Or "spots" or "patches".
    period: float = 8.0  # The spacing of spots or patches, or the size of the wobbles in stripes.
    wobble: float = 0.5
    broken: float = 0.0  # How much stripes swell and peter out.


@dataclass(frozen=True, kw_only=True, eq=False)
class Species:
    """Proportions and markings, in centimetres."""

    cell: float  # The spacing of the mesh. It is finer on the head.
    body: Sequence[Form]  # The torso, any further flesh, and markings.
    neck: Sequence[Joint]  # From the chest to where the head turns.
    neck_wide: float = 0.85
    skull: Vector  # The origin of the head's table.
    head: Sequence[Form]
    head_scale: float = 1.0
    fore: Limb
    hind: Limb
    tail: Sequence[Joint] = ()
    trunk: Sequence[Joint] = ()
    coat: Coat
    stances: Sequence[Stance]
    scale: tuple[float, float] = (0.92, 1.06)
    look: float = 60.0  # The farthest that the head turns, in degrees.
    bend: float = 26.0  # And the farthest that the chest turns against the hips.
    armless: bool = False  # Its fore limbs are wings, which do not walk.

    @property
    def chains(self) -> dict[str, Sequence[Joint]]:
        return {"neck": self.neck, "tail": self.tail, "trunk": self.trunk}

    @property
    def limbs(self) -> dict[str, Limb]:
        return {"fore": self.fore, "hind": self.hind}


def _point(joint: Joint) -> Vector:
    return joint[0], joint[1], joint[2]


def _between(a: Joint, b: Joint, share: float) -> Vector:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


def _way(a: Joint, b: Joint) -> Vector:
    length = max(abs(b[i] - a[i]) for i in range(3))
    return (b[0] - a[0]) / length, (b[1] - a[1]) / length, (b[2] - a[2]) / length


def _limb(name: str, limb: Limb) -> Iterator[Form]:
    *_, knuckles, tips = limb.joints
    for i, (a, b) in enumerate(pairwise(limb.joints[:-1])):
        belly, wide, blend = _between(a, b, 0.3), limb.wide[i], 0.3 * a[3] if i else limb.blend
        shared = {"bone": f"{name}{i}", "flow": _way(a, b)}
        yield rod(_point(a), belly, a[3], a[4], blend, wide, **shared)
        yield rod(belly, _point(b), a[4], b[3], 0.1 * a[4] if i else 0.5 * blend, wide, **shared)
    for toe in range(limb.toes):
        out = toe - (limb.toes - 1) / 2
        f, y, s = _between(tips, knuckles, 0.3 * out * out / max(limb.toes - 1, 1))
        root = knuckles[0], knuckles[1], knuckles[2] + 0.45 * out * limb.spread
        yield rod(
            root,
            (f, y, s + out * limb.spread),
            knuckles[4],
            tips[3],
            0.25 * tips[3],
            limb.wide[3],
            bone=f"{name}3",
            flow=_way(knuckles, tips),
        )


def _chain(name: str, joints: Sequence[Joint], wide: float) -> Iterator[Form]:
    for i, (a, b) in enumerate(pairwise(joints)):
        flow, blend = _way(b, a) if name == "neck" else _way(a, b), a[3] * (0.04 if i else 0.5)
        yield rod(_point(a), _point(b), a[3], b[3], blend, wide, bone=f"{name}{i}", flow=flow)


def _mirrored(form: Form) -> Form:
    start, end, flow, side = ((f, y, -s) for f, y, s in (form.start, form.end, form.flow, form.side))
    return replace(form, start=start, end=end, flow=flow, side=side, bone=form.bone + "'")


def head_forms(species: Species) -> list[Form]:
    return [form.placed(species.skull, species.head_scale) for form in species.head]


def _on_the_spine(form: Form, species: Species) -> Form:
    """Flesh of the torso, on the third of the spine that it lies nearest to."""
    hip, shoulder = species.hind.joints[0], species.fore.joints[0]
    spine = shoulder[0] - hip[0], shoulder[1] - hip[1]
    forward, up, _ = _between(form.start, form.end, 0.5)
    along = (forward - hip[0]) * spine[0] + (up - hip[1]) * spine[1]
    third = int(3 * along / (spine[0] * spine[0] + spine[1] * spine[1]))
    return replace(form, bone=TORSO[min(max(third, 0), 2)])


def flesh(species: Species) -> list[Form]:
    """Both sides of the body, in the order in which they melt together. The far side's bones end in '."""
    forms = [_on_the_spine(form, species) for form in species.body if not form.bone]
    forms += _chain("neck", species.neck, species.neck_wide)
    for name, limb in species.limbs.items():
        forms += _limb(name, limb)
    forms += _chain("tail", species.tail, 1.0)
    forms += _chain("trunk", species.trunk, 1.0)
    forms += [form for form in species.body if form.bone] + head_forms(species)
    pairs = ((form, _mirrored(form)) if form.start[SIDE] or form.end[SIDE] else (form,) for form in forms)
    return [form for pair in pairs for form in pair if form.blend is not None]
