"""Chimpanzee, gorilla and baby."""

from typing import Any

from corruptions.assets.animals.anatomy import Coat, Limb, Reach, Species, Stance
from corruptions.assets.animals.forms import Form, ball, band, dot, eye, line, patch, rod

_BLACK = 0x121111
_BARE: dict[str, Any] = {"fur": 0, "gloss": 0.5, "wrinkles": 0.4}


def _ape_face(skin: int, muzzle: int, nose: float) -> tuple[Form, ...]:
    """At a chimpanzee's size. `nose` is the width of the nostrils' wings."""
    return (
        ball((0, 1.5, 0), (8.6, 7.4, 7), 2),
        ball((2.5, -4, 0), (6.5, 7, 6.8), 2),
        ball((8, -4.8, 0), (4.8, 4, 4.6), 1.5),  # Upper lip.
        ball((7.4, -8, 0), (4.4, 2.5, 3.9), 0.5),
        ball((9, 1.2, 2.7), (2, 1.5, 1.9), -0.9),  # Eye socket.
        rod((8.2, 3.3, 0.8), (6.8, 3.2, 4.4), 1.3, 1.2, 0.8),  # Brow.
        ball((9.9, -1.7, 0.7 * nose), (1.4, 1.2, nose), 0.6),
        patch((1, 0, 0), (11, 12, 10), 2, fur=1.6),
        band((1, -3, 6), (4, -9, 4), 3, 3, 1, fur=3),
        patch((9, 1, 0), (4.6, 4, 5.6), 0.6, colour=skin, **_BARE),
        band((10, -3, 0), (10, -7, 0), 4.4, 4.8, 0.8, colour=muzzle, period=1.3, **_BARE),
        dot((7.5, 1.2, 2.7), 1.6, 0x1C1715, 0.6),
        dot((11.2, -2, 0.75 * nose), 0.55 * nose, 0x070606, 0.15),
        *line([(12.2, -7, 0), (11, -7, 2.6), (8.4, -6.9, 4.3)], 0.7, 0x0C0909),
        *eye((7.5, 1.2, 2.7), 0.85, 0x54341A),
    )


def _chimpanzee(skin: int, muzzle: int) -> Species:
    squat = Reach((-2, 2.6, 13), 0, 0, 0.6)
    return Species(
        cell=1.35,
        body=(
            ball((12, 60, 0), (17, 14, 16), 4, (0, 20)),
            ball((-6, 51, 0), (18, 14.5, 14.5), 4, (0, 20)),
            ball((-21, 48, 0), (10, 10.5, 12), 4),
            band((-12, 64, 0), (-28, 54, 0), 8, 8, 6, colour=0x3E3832),
            patch((30, 1, 15), (9, 8, 9), 2, colour=0x3A322E, **_BARE),
            patch((-11, 0, 11), (14, 4.6, 9), 1.5, colour=0x4A3E36, **_BARE),
        ),
        neck=((20, 65, 0, 9.5), (26, 69, 0, 7.6), (30, 72, 0, 6.6)),
        neck_wide=1.1,
        skull=(34, 74, 0),
        head=(
            *_ape_face(skin, muzzle, 1.0),
            ball((-0.5, 1, 8.2), (1, 3.2, 2.4), 0.5, (35,), colour=muzzle, **_BARE),
            ball((0.4, 1, 8.9), (0.7, 2, 1.4), -0.3, (35,)),
            dot((0, 0.6, 8.2), 0.9, 0x30241E, 0.4),
            patch((7, -10.6, 0), (4, 1.4, 4), 0.8, colour=0x8A847C, fur=1.4),
        ),
        head_scale=1.1,
        fore=Limb(
            (
                (20, 64, 15, 6.4, 6.4),
                (20, 38, 18, 4.8, 5.2),
                (28, 13, 15, 3.1, 3.3),
                (30, 4, 15, 3, 1.6),
                (26, 1.4, 15, 1.3),
            ),
            3,
            (0.9, 0.9, 1.2, 1),
            toes=4,
            spread=2,
        ),
        hind=Limb(
            (
                (-21, 47, 8, 8.5, 8.6),
                (-9, 27, 12.5, 5.6, 5.4),
                (-20, 5, 11, 3.4, 3.1),
                (-9, 2.6, 11, 2.8, 1.6),
                (-2, 1.3, 11.5, 1.1),
            ),
            3,
            (0.85, 0.9, 1.1, 1),
            toes=4,
            spread=2,
        ),
        coat=Coat(
            colour=0x24211F,
            fur=2.8,
            lift=0.22,
            gloss=0.3,
            grizzle=0.45,
            lumps=(3, 0.35),
            blotch=0.3,
            dust=0.06,
            period=6,
        ),
        stances=(
            Stance(nod=(-8, 8)),
            Stance(stride=30, nod=(-8, 8)),
            Stance(
                drop=35,
                pitch=50,
                hind=[squat],
                fore=[Reach((16, 4, 17)), Reach((14, 26, 6), 50, 30, 0.6)],
                neck=(25, 38),
                nod=(-10, 8),
            ),
            Stance(drop=35, pitch=54, hind=[squat], fore=[Reach((12, 22, 7), 35, 20, 0.7)], neck=(28, 40)),
        ),
        scale=(1.05, 1.22),
        look=70,
    )


_GORILLA = Species(
    cell=1.8,
    body=(
        ball((18, 86, 0), (25, 24, 26), 6, (0, 20)),
        ball((-8, 68, 0), (27, 23, 23), 6, (0, 15)),
        ball((-33, 70, 0), (15, 16, 18), 5),
        ball((30, 72, 11), (10, 9, 11), 2.5, soft=2, colour=0x2E2C2D, fur=0.5, gloss=0.45),  # Chest.
        band((2, 92, 0), (-36, 72, 4), 21, 22, 7, colour=0x7C7A78, fur=1.5),
        band((32, 52, 27), (38, 24, 24), 12, 11, 5, fur=6),
        patch((42, 1, 23), (13, 11, 13), 2, colour=0x262425, **_BARE),
        patch((-20, 0, 16), (19, 6, 12), 1.5, colour=0x2C2928, **_BARE),
    ),
    neck=((26, 96, 0, 18), (36, 102, 0, 14.5), (43, 105, 0, 11.5)),
    neck_wide=1.1,
    skull=(49, 105, 0),
    head=(
        ball((-3, 5.4, 0), (7.2, 5.8, 5.4), 2.5, soft=1.5, colour=0x3E3028),  # Crest.
        *_ape_face(0x323133, 0x3C3B3D, 1.6),
        ball((-1, 0.6, 7.2), (0.8, 1.6, 1.1), 0.4, (35,), colour=0x262425, **_BARE),
    ),
    head_scale=1.5,
    fore=Limb(
        (
            (28, 92, 23, 12, 11.5),
            (28, 54, 28, 8.4, 9.2),
            (39, 18, 23, 5.4, 5.4),
            (42, 6, 23, 4.8, 2.6),
            (36, 2.2, 23, 2),
        ),
        4,
        (0.9, 0.9, 1.2, 1),
        toes=4,
        spread=3.2,
    ),
    hind=Limb(
        (
            (-33, 67, 12, 13.5, 14),
            (-19, 38, 18, 9, 8.4),
            (-32, 7.5, 16, 5.4, 4.8),
            (-18, 3.8, 16, 4.2, 2.4),
            (-9, 2, 16.5, 1.7),
        ),
        4,
        (0.85, 0.9, 1.1, 1),
        toes=4,
        spread=3,
    ),
    coat=Coat(
        colour=0x2B2A2A, fur=2.2, lift=0.22, gloss=0.3, grizzle=0.4, lumps=(3.5, 0.3), blotch=0.3, dust=0.06
    ),
    stances=(
        Stance(nod=(-10, 5)),
        Stance(stride=40, nod=(-10, 5)),
        Stance(
            drop=50,
            pitch=48,
            hind=[Reach((2, 3.8, 21), 0, 0, 0.7)],
            fore=[Reach((20, 6, 28)), Reach((18, 34, 9), 50, 30, 0.7)],
            neck=(22, 32),
        ),
    ),
    scale=(1.0, 1.14),
    look=60,
)


def _baby(skin: int, lips: int, hair: int, top: int, trousers: int, stripes: float) -> Species:
    """Described sitting. It wears a long-sleeved top, trousers and socks."""
    bare: dict[str, Any] = {"colour": skin, "wrinkles": 0, "gloss": 0.4, "ink": 0}
    legs = Reach((30, 8, 11))
    return Species(
        cell=0.8,
        body=(
            ball((0, 9, 0), (10, 9.5, 10.5), 2),
            ball((1.5, 18, 0), (9, 11, 9.8), 2),
            ball((1.5, 27, 0), (7, 7, 9.4), 2),
            ball((1, 13.5, 0), (10.2, 1.4, 10.8), 0.4),  # Hem.
            ball((2, 33, 0), (5.4, 1.2, 5.8), 0.4),  # Collar.
            band((0, 4, 0), (26, 4, 10), 9.5, 8, 0.2, wide=1.6, colour=trousers, ink=0, period=3.6),
            band((1, 18, 0), (1, 32, 0), 0.1, 0.1, 0.1, ink=stripes),
            band((1, 32, 0), (1, 22.5, 0), 9.8, 9.8, 0.2, wide=2, colour=top, ink=stripes, period=2.6),
            band((2, 25, 12), (10, 17, 13), 4.5, 4.2, 0.2, colour=top, ink=stripes, period=2.6),
            band((9, 6, 8.5), (19, 5.5, 10), 7.4, 7, 0.2, colour=trousers, ink=0, period=3.6),  # Thigh.
            band((9, 9, 7), (13, 8.5, 8), 5.5, 5.5, 0.2, colour=trousers, ink=0, period=3.6),
            patch((29, 6, 11), (4.6, 9, 6), 0.2, colour=0xDCD8D0, ink=0),
            patch((16.5, 15.5, 12.5), 4.4, 0.15, **bare),
            patch((2.4, 37, 0), (5.4, 3.4, 5.4), 0.15, **bare),
        ),
        neck=((1.5, 31, 0, 4.2), (2, 34, 0, 3.9), (2.4, 37, 0, 3.9)),
        neck_wide=1.0,
        skull=(3, 43, 0),
        head=(
            ball((-0.4, 1.2, 0), (8, 7.4, 6.7), 1),
            ball((2.6, -3.4, 0), (4.8, 4.4, 5), 1.2),
            ball((4.6, -3.6, 2.7), 2.5, 0.9),  # Cheek.
            ball((5.8, -6.4, 0), (1.4, 1.2, 1.6), 0.7),
            ball((8, -0.5, 2.6), (1, 0.8, 1.5), -0.8),
            ball((7.5, -2.3, 0), (1, 0.85, 1.1), 0.6),
            ball((7.1, -4.4, 0), (0.8, 0.7, 1.3), 0.4),
            ball((-0.2, -1.6, 6.5), (0.7, 1.8, 1.1), 0.3, (50,)),
            ball((0.3, -1.7, 7.1), (0.5, 1.0, 0.6), -0.2, (50,)),
            patch((0, 0, 0), (12, 10, 10), 0.2, **bare),
            dot((6.4, -3.4, 3.6), 1.4, lips, 1.2, opacity=0.35),
            patch(
                (-2.6, 4.4, 0),
                (8.6, 6.4, 8),
                1.2,
                (0, 32),
                colour=hair,
                fur=1.5,
                lift=0.12,
                gloss=0.2,
                opacity=0.9,
            ),
            *line([(7.9, -4.5, 0), (7.3, -4.5, 1.2)], 0.85, lips),
            *line([(7.9, -4.5, 0), (7.2, -4.5, 1.5)], 0.18, 0x4A2420),
            *line([(7.4, 1.2, 1.5), (7, 1.5, 2.8), (6.2, 1.1, 4)], 0.35, hair, 0.2, opacity=0.6),
            dot((8.2, -2.9, 0.5), 0.22, 0x4A2420),
            *line([(7.1, -0.6, 1.9), (6.6, -0.6, 3.3)], 0.8, 0xD8D2CC),
            *line([(7.2, -0.5, 1.5), (7, -0.1, 2.6), (6.3, -0.5, 3.8)], 0.25, 0x2A1A14),
            *eye((7, -0.55, 2.55), 0.52, 0x3A2A20),
        ),
        fore=Limb(
            (
                (1.5, 28.2, 8.6, 3.2, 3.5),
                (4, 20, 13, 3.2, 3.2),
                (12.5, 16.5, 12.5, 2.3, 1.8),
                (16, 15.5, 12.5, 1.7, 0.8),
                (19, 14, 12.5, 0.6),
            ),
            1,
            (1, 1, 1.1, 1),
            toes=4,
            spread=1.1,
        ),
        hind=Limb(
            (
                (1, 6.5, 5.5, 6, 5.8),
                (14, 7, 10, 4.5, 4.2),
                (26, 3.2, 10.5, 2.9, 2.5),
                (29, 8, 11, 2.2, 2),
                (29.6, 10, 11, 1.7),
            ),
            1,
            (1, 1, 1, 1.1),
        ),
        coat=Coat(
            colour=top,
            fur=0,
            gloss=0,
            lumps=(3, 0.4),
            blotch=0.06,
            dust=0.05,
            wrinkles=0.22,
            ink=stripes,
            ink_colour=0xE0DCD4,
            period=6,
            wobble=0.3,
        ),
        stances=(
            Stance(hind=[legs], fore=[Reach((16, 14, 11)), Reach((15, 22, 12), 30, 30)], nod=(-8, 10)),
            Stance(
                pitch=-10,
                hind=[legs, Reach((25, 8, 6), splay=1)],
                fore=[Reach((17, 12, 9), -20)],
                nod=(-5, 12),
            ),
            Stance(
                drop=-12,
                pitch=-78,
                hind=[Reach((-20, 2.4, 7), -250, -230), Reach((-14, 2.4, 7), -250, -230)],
                fore=[Reach((26, 1.8, 9), -20, 20), Reach((31, 1.8, 9), -10, 20)],
                neck=(-50, -40),
                nod=(-12, 2),
            ),
            Stance(
                drop=-23,
                hind=[Reach((6, 2.2, 7), -68, -75), Reach((1, 2.2, 7), -68, -75)],
                fore=[Reach((12, 38, 16), 10), Reach((8, 34, 17), -25, -20)],
                nod=(-10, 4),
            ),
        ),
        scale=(1.0, 1.12),
        look=55,
    )


SPECIES = {
    "chimpanzee": (_chimpanzee(0x3A302B, 0x54463E), _chimpanzee(0x5E4A3E, 0x86705E)),
    "gorilla": (_GORILLA,),
    "baby": (
        _baby(0xE0B49A, 0xC0706A, 0x8A6A44, 0x7C9CBC, 0x3E4C66, 0.4),
        _baby(0xDCAC8C, 0xB86A62, 0x3A2A1E, 0xD89CA4, 0x8C8A8C, 0.0),
        _baby(0x8A5C42, 0x7A4038, 0x16110F, 0xD8B450, 0x56687A, 0.0),
        _baby(0xBC8C68, 0xA05C50, 0x1E1612, 0xB0443C, 0x33384A, 0.4),
    ),
}
