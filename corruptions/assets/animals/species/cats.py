"""Lion, tiger and cheetah."""

from dataclasses import replace
from typing import Any

from corruptions.assets.animals.anatomy import Coat, Limb, Reach, Species, Stance
from corruptions.assets.animals.forms import Form, ball, band, dot, eye, line, patch, rod

_BLACK, _WHITE, _CREAM = 0x16120F, 0xD6CEBE, 0xCDBB9C


def _skull(muzzle: float, ears: float) -> tuple[Form, ...]:
    """A big cat's head, whose nose is `muzzle` ahead of its middle."""
    return (
        ball((0, 1, 0), (13, 10, 10), 3),
        ball((2, -3.5, 6.3), (9, 8, 5.5), 3),  # Cheek.
        rod((7, 3.6, 0), (muzzle - 3, -1.4, 0), 4.3, 2.8, 2, 1.15),  # The bridge of the nose.
        ball((9, 5.6, 4.2), (3.6, 2.2, 3), 1.5),  # Brow.
        rod((9, -3, 2.4), (muzzle - 4.3, -5.6, 2.6), 4.6, 3.8, 1.2),  # Whisker pad.
        rod((4, -8.5, 0), (muzzle - 5.5, -10.6, 0), 5, 3.1, 0.7, 1.2),  # Jaw.
        ball((13.4, 3, 5.6), (2, 1.3, 2.2), -1.2),  # Eye socket.
        ball((-3.5, 9.6, 9.6), (2, 5 * ears, 4.4 * ears), 1, (25, 0, 25)),
        ball((-1.6, 10.1, 10.5), (1.9, 3.6 * ears, 3 * ears), -0.6, (25, 0, 25)),
    )


def _muzzle(muzzle: float, pale: int) -> tuple[Form, ...]:
    return (
        patch((4, 2, 0), (22, 17, 16), 2, fur=0.5, lift=0.2),
        patch((muzzle - 3, -7.2, 2.5), (5, 3, 4.6), 1.8, colour=pale, ink=0),
        patch((muzzle - 8, -12.5, 0), (10, 4.2, 6.5), 1.8, colour=pale, fur=1.2, lift=0.2, ink=0),
        patch(
            (-1.5, 11, 10.3),
            (2.6, 4.2, 3.8),
            0.8,
            (25, 0, 25),
            colour=pale,
            fur=0.8,
            lift=0.15,
            ink=0,
            opacity=0.45,
        ),
        patch((-2, 10, 9.8), (2.2, 3, 2.2), 1.2, (25, 0, 25), colour=0x3A2C20),
        patch((-6, 11.5, 9), (1.6, 4, 4.5), 0.6, (25, 0, 25), colour=_BLACK),
        *line([(13, 1.2, 3.9), (11.8, 1.2, 6), (10, 2.2, 7.8)], 1.7, pale, 0.4),
    )


def _face(muzzle: float, nose: int, iris: int) -> tuple[Form, ...]:
    m = muzzle
    return (
        *line([(m - 0.3, -1.6, 0), (m - 0.8, -1.3, 2.5)], 1.7, nose, fur=0, gloss=0.4),
        *line([(m - 0.8, -1.6, 2.2), (m, -3.8, 0)], 1.7, nose, fur=0, gloss=0.4),
        *line([(m - 1.8, -1.8, 3.4), (m - 0.5, -2.8, 2), (m, -4.4, 0)], 1.3, _BLACK, fur=0),
        *line([(m, -4.2, 0), (m - 1, -7.6, 0)], 0.6, _BLACK, fur=0),
        *line(
            [(m - 1.5, -7.8, 0), (m - 3, -9, 2.6), (m - 6.5, -9.4, 4.3), (m - 10.5, -9.8, 5.4)],
            1.2,
            _BLACK,
            fur=0,
        ),
        *(
            form
            for y in (-4.6, -5.8, -7)
            for form in line([(m - 2.6, y, 5), (m - 6.5, y + 0.5, 6.6)], 0.35, 0x4A3A2C)
        ),
        *line([(14, 1.2, 3.5), (12.3, 2.9, 4.6), (11, 3.5, 6.3), (9.3, 3.6, 7.8)], 1.2, _BLACK, fur=0),
        *eye((11.6, 3, 5.5), 1.35, iris, 0.42),
    )


_WALK = Stance(stride=50, neck=(-22, 0), nod=(-20, -5))
_PROWL = Stance(drop=9, pitch=-3, stride=62, neck=(-40, -26), nod=(-10, 2), tail=(0, 25))
_LION = Species(
    cell=1.9,
    body=(
        ball((24, 75, 0), (35, 26, 18), 5),
        rod((5, 77, 0), (-38, 83, 0), 22, 16, 6, 0.82),
        ball((-46, 86, 0), (17, 15, 14), 4),
        rod((0, 64, 0), (-32, 64, 0), 11, 7, 7, 0.8),  # The loose skin of the belly.
        rod((35, 96, 6.5), (46, 76, 12), 8, 11, 3, 0.55),  # Shoulder blade.
        band((50, 50, 0), (-40, 52, 0), 14, 14, 7, colour=_CREAM, fur=3),
        band((36, 45, 4), (42, 5, 4), 6, 5, 4, colour=_CREAM),
        band((-34, 55, 3), (-54, 10, 5), 7, 5, 4, colour=_CREAM),
        band((40, 112, 0), (-55, 108, 0), 15, 15, 12, colour=0x8A6B45, opacity=0.7),
        band((50, 0, 12), (-50, 0, 12), 9, 9, 6, colour=0xBFA67E, fur=0.6),
        ball((-97, 33, 0), (6, 3.2, 3), 1, (0, 20), bone="tail4", colour=0x241B14, fur=5, flow=(-1, -0.3, 0)),
    ),
    neck=((44, 83, 0, 18), (60, 92, 0, 14.5), (73, 99, 0, 12)),
    skull=(80, 101, 0),
    head=(
        *_skull(22.5, 0.9),
        *_muzzle(22.5, 0xC4B498),
        *line([(10, 9, 0), (13, 5, 0)], 1.2, 0x7A5E3E, 0.6),
        dot((11.5, 6, 3.4), 1, 0x5E4630, 0.7),
        *line([(13.5, 0.5, 4), (16, -2, 4.6)], 1.4, 0x7A5E3E, 0.8),
        *_face(22.5, 0x5A3B34, 0x96702E),
    ),
    fore=Limb(
        (
            (47, 76, 12, 11, 12),
            (37, 52, 13, 8, 8.4),
            (41, 17, 11.5, 5.2, 5),
            (44, 5.5, 11.5, 5.2, 3.6),
            (52, 3, 11.5, 2.7),
        ),
        4,
        toes=4,
        spread=3.7,
    ),
    hind=Limb(
        (
            (-48, 85, 9, 14, 17.5),
            (-36, 55, 13, 9.5, 9),
            (-58, 28, 12, 4.8, 4.4),
            (-54, 5.2, 12, 4.6, 3.4),
            (-46, 3, 12, 2.6),
        ),
        4,
        (0.52, 0.65, 0.85, 1),
        toes=4,
        spread=3.3,
    ),
    tail=(
        (-58, 92, 0, 4.5),
        (-69, 82, 0, 3.2),
        (-74, 64, 0, 2.6),
        (-78, 47, 0, 2.3),
        (-85, 37, 0, 2.1),
        (-95, 33, 0, 2),
    ),
    coat=Coat(
        colour=0xAA8E6A, fur=1.1, lift=0.2, gloss=0.2, grizzle=0.26, lumps=(4, 0.2), blotch=0.34, period=9
    ),
    stances=(
        Stance(),
        _WALK,
        _WALK,
        _PROWL,
        Stance(drop=3, pitch=-5, stride=30, neck=(-62, -48), nod=(-55, -35), look_share=0.4),  # On a scent.
        Stance(
            drop=66,
            pitch=42,
            fore=[Reach((34, 5.5, 10))],
            hind=[Reach((-16, 5, 19), 75, splay=0.4)],
            neck=(25, 38),
        ),
        Stance(
            drop=66,
            pitch=11,
            fore=[Reach((90, 5.5, 12), 72), Reach((84, 5.5, 10), 72)],
            hind=[Reach((-20, 5, 25), 75, splay=0.7)],
            neck=(28, 42),
            nod=(-10, 3),
        ),
    ),
)


def _maned(light: int, dark: int) -> Species:
    mane: dict[str, Any] = {"fur": 10, "lift": 0.3, "flow": (-0.7, -1, 0)}
    return replace(
        _LION,
        body=(
            *_LION.body,
            ball((55, 90, 0), (22, 27, 20), 4, (0, -15), bone="neck0", soft=5, colour=dark, **mane),
            ball((56, 66, 0), (13, 17, 12), 5, bone="neck0", soft=3, colour=dark, **mane),
            ball((70, 98, 0), (13, 22, 18), 3, bone="neck1", soft=4, colour=light, **mane),
        ),
        head=(
            ball((-3, -1, 0), (8.5, 17, 15.5), 2, soft=2, colour=light, fur=6, lift=0.3, flow=(-1, -0.7, 0)),
            patch((10, -1, 0), (13, 12.5, 10.5), 1.5, colour=_LION.coat.colour, fur=0.7, lift=0.35),
            *(form for form in _LION.head if form.paint != {"fur": 0.5, "lift": 0.2}),
        ),
        head_scale=1.08,
        scale=(0.94, 1.04),
        look=50,
    )


_TIGER = replace(
    _LION,
    body=(
        *_LION.body[:5],
        band((45, 112, 0), (-55, 108, 0), 16, 16, 12, colour=0x96582A, opacity=0.8),
        band((50, 0, 12), (-50, 0, 12), 18, 18, 12, colour=0xD2AE7C, fur=0.7),
        band((56, 52, 0), (-40, 50, 0), 15, 16, 6, colour=_WHITE, fur=2.2),
        band((58, 68, 0), (76, 86, 0), 11, 9, 4, colour=_WHITE, fur=1.8),
        band((38, 45, 4), (43, 5, 4), 7, 5, 3, colour=_WHITE),
        band((-32, 55, 3), (-52, 10, 5), 8, 5, 3, colour=_WHITE),
        band((-75, 55, 0), (-96, 33, 0), 6, 6, 8, colour=0xD8C8AC),
        band((-50, 80, 0), (45, 80, 0), 45, 45, 2, period=8.5, fan=0.004),
        band((50, 86, 0), (78, 100, 0), 22, 18, 4, period=7, ink=0.22),
        band((-56, 76, 10), (-48, 10, 12), 15, 22, 5, period=7.5),
        band((43, 56, 12), (42, 0, 12), 13, 13, 5, period=7, ink=0.17),
        patch((46, 62, 20), (11, 24, 8), 6, ink=0.08),
        band((50, 0, 12), (-50, 0, 12), 12, 12, 5, ink=0),
        band((-70, 80, 0), (-78, 47, 0), 6, 6, 2, period=8, ink=0.4),
        band((-78, 47, 0), (-96, 31, 0), 7, 7, 2, period=8, ink=0.45),
        patch((-97, 33, 0), 5, 1, colour=_BLACK),
    ),
    head=(
        *_skull(21.5, 0.82),
        ball((-1, -6, 8.5), (5, 8, 5.5), 2, soft=1.5, colour=_WHITE),  # The ruff.
        patch((4, 0, 0), (22, 14, 15), 2, ink=0),
        patch((7, -6.5, 8), (9, 4.5, 5), 1.5, colour=_WHITE),
        *_muzzle(21.5, _WHITE),
        patch((-1, -6, 11), (5, 9, 5), 1.5, fur=2.4, lift=0.35),
        dot((10.8, 6.2, 5), 1.7, _WHITE, 0.8),
        dot((-6, 12, 9.5), 1.5, _WHITE, 0.3),
        *line([(12, 5.2, 3.4), (10.5, 6.8, 4.6), (9, 6, 6.8)], 1.0, _BLACK),
        *line([(10.5, 7.8, 0.6), (9, 8.6, 3), (6.5, 8.3, 6)], 1.1, _BLACK),
        *line([(7.5, 9.6, 0), (6, 10, 3), (3.5, 9, 6.5)], 1.2, _BLACK),
        *line([(3, 11, 0), (1.5, 11, 3), (-1, 10, 6)], 1.3, _BLACK),
        *line([(-3, 11, 0), (-5, 10.5, 3), (-7, 8, 6)], 1.5, _BLACK),
        *line([(9, 3.6, 8), (6, 2, 10.3), (5, -2, 11.6), (7.5, -5.5, 10.3)], 1.3, _BLACK),
        *line([(4, 6.5, 8.5), (1, 2, 11.5), (0.5, -4, 14), (3, -9, 11.5), (7, -9.5, 8)], 1.8, _BLACK),
        *line([(12, -0.5, 6), (10, -1.6, 8.5), (8, -1.2, 10.4)], 1.0, _BLACK),
        *line([(12, -4, 7.2), (10, -5, 8.5), (9, -7.5, 8)], 0.9, _BLACK),
        *_face(21.5, 0xB07868, 0xB8963C),
    ),
    head_scale=1.05,
    tail=tuple((f, y, s, max(radius, 3.1)) for f, y, s, radius in _LION.tail),
    coat=Coat(
        colour=0xB87C40,
        fur=1.1,
        lift=0.2,
        gloss=0.22,
        grizzle=0.17,
        lumps=(4, 0.16),
        dust=0.25,
        blotch=0.3,
        ink=0.3,
        period=9,
        wobble=0.6,
        broken=0.75,
    ),
    scale=(0.88, 1.0),
)

_TROT = Stance(stride=42, neck=(-25, 0), nod=(-12, 0))
_CHEETAH = Species(
    cell=1.35,
    body=(
        ball((20, 59, 0), (25, 18.5, 11), 4),
        rod((4, 63, 0), (-30, 69, 0), 13, 8, 5, 0.78),
        ball((-37, 68, 0), (12, 9.5, 9), 3),
        rod((27, 76, 4), (36, 60, 7.5), 5, 6.5, 2, 0.55),
        band((38, 40, 0), (-30, 54, 0), 9, 8, 5, colour=_WHITE, fur=2.5, ink=0.2),
        band((44, 56, 0), (56, 74, 0), 6, 4.5, 3, colour=_WHITE, ink=0.12),
        band((28, 40, 2), (31, 5, 3), 4, 3, 3, colour=_CREAM),
        band((28, 82, 0), (48, 86, 0), 5, 4, 3, fur=2, lift=0.3),
        band((30, 10, 7), (-42, 10, 7), 20, 20, 0.1, ink=0.25),
        band((-66, 33, 0), (-84, 26, 0), 5, 5, 1, colour=0xDDD0B8, ink=0),
        *(
            patch(at, (1.3, 5, 5), 0.3, (0, pitch), colour=_BLACK)
            for at, pitch in (
                ((-65, 34, 0), 45),
                ((-70, 29.5, 0), 30),
                ((-75, 27.5, 0), 10),
                ((-80, 26.5, 0), 0),
            )
        ),
    ),
    neck=((33, 65, 0, 10.5), (44, 74, 0, 7.6), (53, 82, 0, 6.4)),
    skull=(57, 84, 0),
    head=(
        *_skull(19.5, 0.75),
        patch((2, 0, 0), (20, 15, 14), 0.1, density=2),
        patch((15, -2, 0), (10, 9, 8), 2, ink=0),
        *_muzzle(19.5, _WHITE),
        *_face(19.5, _BLACK, 0x9A5E22),
        *line([(12.6, 2.6, 4.2), (14, 0, 4), (14, -3, 6), (12.5, -6, 7), (11.5, -8.4, 5.5)], 1.4, _BLACK),
    ),
    head_scale=0.62,
    fore=Limb(
        (
            (36, 60, 7.5, 6, 6.6),
            (27, 43, 8, 4.3, 4.4),
            (30, 14, 6.5, 2.6, 2.4),
            (32, 3.5, 6.5, 2.8, 2.2),
            (37, 2, 6.5, 1.7),
        ),
        3,
        toes=4,
        spread=1.9,
    ),
    hind=Limb(
        (
            (-38, 67, 5.5, 8.5, 11),
            (-27, 45, 8.5, 5.6, 5.4),
            (-46, 23, 7.5, 2.8, 2.4),
            (-43, 3.5, 7.5, 2.7, 2.2),
            (-38, 2, 7.5, 1.7),
        ),
        3,
        (0.52, 0.62, 0.85, 1),
        toes=4,
        spread=1.8,
    ),
    tail=(
        (-46, 72, 0, 3),
        (-54, 62, 0, 2.3),
        (-59, 47, 0, 2.1),
        (-65, 34, 0, 2.2),
        (-73, 27.5, 0, 2.4),
        (-84, 26, 0, 2.3),
    ),
    coat=Coat(
        colour=0xC0A070,
        fur=0.7,
        lift=0.2,
        gloss=0.18,
        grizzle=0.17,
        lumps=(3, 0.15),
        dust=0.15,
        ink=0.33,
        pattern="spots",
        period=3.4,
        wobble=0.25,
    ),
    stances=(
        Stance(),
        _TROT,
        _TROT,
        Stance(drop=7, pitch=-4, stride=54, neck=(-52, -38), nod=(-8, 4), tail=(5, 30)),  # Stalking.
        Stance(
            drop=54,
            pitch=45,
            fore=[Reach((21, 3.5, 6))],
            hind=[Reach((-14, 3.5, 12), 78, splay=0.3)],
            neck=(22, 35),
            nod=(-8, 4),
        ),
    ),
    scale=(0.95, 1.08),
    look=75,
)

SPECIES = {
    "lion": (
        _maned(0xA07E52, 0x3A2A1E),
        _maned(0xAE8C5E, 0x70543A),
        _maned(0x8C6A46, 0x2C2018),
        replace(_LION, scale=(0.84, 0.92)),
    ),
    "tiger": (_TIGER,),
    "cheetah": (_CHEETAH,),
}
