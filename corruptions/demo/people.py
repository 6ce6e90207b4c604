"""People, facing along z with their feet at the origin."""

from corruptions.core.classes import PERSON
from corruptions.core.seeding import Rng
from corruptions.demo.finishes import grey, mottled, paint
from corruptions.render.groups import Group, labelled, placed
from corruptions.render.shapes import box, ellipsoid, tube

_SKINS = ((0.55, 0.33, 0.24), (0.48, 0.28, 0.18), (0.28, 0.15, 0.09), (0.12, 0.065, 0.04))
_HAIR = ((0.015, 0.012, 0.01), (0.06, 0.03, 0.015), (0.16, 0.1, 0.04), (0.03, 0.02, 0.015))
_TOPS = (
    (0.22, 0.03, 0.035),
    (0.03, 0.06, 0.16),
    (0.6, 0.6, 0.58),
    (0.025, 0.025, 0.03),
    (0.1, 0.14, 0.07),
    (0.3, 0.22, 0.08),
    (0.12, 0.25, 0.42),
    (0.3, 0.21, 0.13),
)
_TROUSERS = ((0.03, 0.05, 0.1), (0.018, 0.018, 0.02), (0.07, 0.11, 0.19), (0.25, 0.21, 0.15))


def person(rng: Rng) -> Group:
    """Somebody in mid-stride."""
    skin, hair = paint(rng.choice(_SKINS)), paint(rng.choice(_HAIR))
    top, trousers = mottled(rng.choice(_TOPS)), mottled(rng.choice(_TROUSERS))
    hem, stride, locks = rng.choice([0.86, 0.86, 0.62]), rng.uniform(0.12, 0.34), rng.choice([0.0, 0.06])
    torso = [(0, y, 0) for y in (hem, 1.08, 1.3, 1.42, 1.48, 1.5)]
    parts = [
        tube(torso, [0.2, 0.17, 0.195, 0.19, 0.11, 0.05], top, sides=10, side=(0, 0, 1), flat=0.68),
        tube([(0, 1.46, 0), (0, 1.58, 0.015)], 0.048, skin),
        ellipsoid((0, 1.635, 0.025), (0.075, 0.108, 0.092), skin),
        ellipsoid((0, 1.66 - locks, -0.005 - locks / 3), (0.088, 0.1 + locks, 0.102), hair),
    ]
    for side in (-1, 1):
        step, x = side * stride, side * 0.09
        lift = max(-step, 0.0) * 0.3
        leg = [
            (x, 0.98, 0),
            (x, 0.74, 0.3 * step + 0.02),
            (x, 0.5, 0.5 * step + 0.05),
            (x, 0.07 + lift, step),
        ]
        hand = (side * 0.245, 0.88, 0.06 - 0.6 * step)
        arm = [(side * 0.15, 1.45, 0), (side * 0.21, 1.38, 0), (side * 0.245, 1.14, -0.3 * step - 0.02), hand]
        parts += [
            tube(leg, [0.1, 0.088, 0.066, 0.048], trousers, sides=8),
            ellipsoid((x, 0.045 + lift, step + 0.05), (0.05, 0.048, 0.135), paint(grey(0.03))),
            tube(arm, [0.04, 0.06, 0.05, 0.037], top),
            ellipsoid((hand[0], 0.83, hand[2]), (0.028, 0.065, 0.04), skin, sides=6),
        ]
    if rng.chance(0.35):
        parts.append(ellipsoid((0, 1.22, -0.17), (0.15, 0.22, 0.11), paint(rng.choice(_TOPS))))
    elif rng.chance(0.4):
        parts.append(box((0.24, 0.33), (0.45, 0.76), (-0.2, 0.12), paint(rng.choice(_TOPS))))
    return placed(labelled(PERSON, parts), scale=rng.uniform(0.93, 1.06))
