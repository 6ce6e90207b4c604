"""Kangaroo and koala."""

from dataclasses import replace

from corruptions.assets.animals.anatomy import Coat, Limb, Reach, Species, Stance
from corruptions.assets.animals.forms import ball, band, dot, eye, line, patch, rod

_BLACK, _WHITE = 0x1A1716, 0xD9D3C6

_KANGAROO = Species(
    cell=1.5,
    body=(
        ball((-4, 55, 0), (21, 24, 16.5), 5, (0, -25)),
        rod((2, 66, 0), (18, 91, 0), 17, 11.5, 5, 0.85),
        band((-24, 62, 0), (8, 100, 0), 9, 7, 9, colour=0x6E5642, opacity=0.55),  # The darker back.
        band((16, 44, 0), (31, 88, 0), 11, 7, 5, colour=_WHITE),
        band((-8, 8, 11), (26, 0, 11), 12, 8, 8, colour=0xC2B49C, fur=0.7),
        band((-38, 14, 0), (-90, 3, 0), 9, 8, 10, colour=0xBCA888),
        band((30, 74, 9), (36, 62, 7), 5, 5, 4, colour=0xBCAC94, fur=0.7),
        patch((39, 55, 6), 6, 2.5, colour=0x2E2620),
        patch((27, 1, 11), 7, 3, colour=0x2E2620),
    ),
    neck=((19, 93, 0, 10), (24.5, 103, 0, 7), (27.5, 111, 0, 5.8)),
    skull=(30.5, 115, 0),
    head_scale=1.15,
    head=(
        ball((0, 0, 0), (7, 5.8, 5.3), 2),
        rod((3, 0.4, 0), (13.4, -1.6, 0), 4.2, 2.6, 1.5),
        rod((2, -3.4, 0), (12.4, -3.9, 0), 2.8, 1.4, 0.6),
        ball((-4, 10.5, 5.6), (1.5, 7.2, 3), 1, (30, 8, 22)),
        ball((-2.7, 11.2, 6.5), (1.3, 5.6, 2), -0.4, (30, 8, 22)),
        patch((4, 4, 0), (16, 16, 12), 2, fur=0.6),
        patch((7, -4, 0), (8, 2.4, 5), 1.4, colour=_WHITE, opacity=0.6),
        patch((-3, 11, 6.2), (1.6, 6, 2.6), 0.4, (30, 8, 22), colour=0xC8B8A8, opacity=0.6),
        patch((-3.4, 10, 5.7), (1.2, 4, 1.2), 0.5, (30, 8, 22), colour=0x5A463E),
        dot((15.8, -0.8, 0), 1.7, _BLACK, 0.3, fur=0, gloss=0.4),
        *line([(13.5, -2, 2.4), (10.5, -2, 3)], 1, 0x3A302A, 0.3),
        *line([(15, -3.4, 0), (13, -3.5, 1.8), (9.5, -3.4, 2.6)], 0.5, _BLACK),
        dot((4.6, 2.6, 3.9), 1.5, 0xC8BCA8, 0.9, opacity=0.4),
        *eye((4.8, 1.9, 4), 1.15, 0x1C110A),
    ),
    fore=Limb(
        (
            (22, 90, 8.5, 4.8, 4.8),
            (21, 74, 10.5, 3.2, 3.1),
            (34, 62, 7, 1.8, 1.8),
            (37, 58, 6.5, 1.9, 1.2),
            (38.5, 53.5, 6, 0.9),
        ),
        2.5,
        (0.85, 0.9, 1, 1),
        toes=3,
        spread=1.5,
    ),
    hind=Limb(
        (
            (-8, 56, 10, 14, 15),
            (12, 42, 14, 7.5, 6.6),
            (-10, 5, 11, 2.9, 2.7),
            (16, 2.8, 11, 2.6, 2.3),
            (27, 1.6, 11, 1.4),
        ),
        3,
        (0.55, 0.7, 0.9, 1),
        toes=2,
        spread=1.8,
    ),
    tail=(
        (-17, 44, 0, 10),
        (-29, 27, 0, 6.8),
        (-41, 12, 0, 5),
        (-57, 4.5, 0, 3.8),
        (-76, 3, 0, 2.8),
        (-96, 2, 0, 1.6),
    ),
    coat=Coat(
        colour=0xA87A56, fur=1.0, lift=0.22, gloss=0.15, grizzle=0.3, lumps=(2.2, 0.18), blotch=0.3, period=7
    ),
    stances=(
        Stance(hind=[Reach((16, 2.8, 11))], fore=[Reach((37, 58, 6))], tail=(-4, 0)),
        Stance(
            drop=-4,
            pitch=14,
            hind=[Reach((16, 2.8, 11))],
            fore=[Reach((26, 66, 5), -20, -10)],
            neck=(5, 15),
            tail=(-8, -4),
        ),
        Stance(
            drop=6,
            pitch=-26,
            hind=[Reach((18, 2.8, 11))],
            fore=[Reach((44, 31, 6), -30)],
            neck=(-22, -8),
            tail=(0, 4),
        ),
        Stance(
            drop=9,
            pitch=-52,
            hind=[Reach((20, 2.8, 11))],
            fore=[Reach((48, 4, 7), -40, 30)],  # Grazing.
            neck=(-62, -45),
            nod=(-35, -10),
            tail=(0, 4),
            look_share=0.6,
        ),
    ),
    scale=(0.95, 1.12),
    look=80,
)

_SEATED = Reach((17, 3, 11), 0, 0, 0.4)
_KOALA = Species(
    cell=0.95,
    body=(
        ball((-3, 16, 0), (15.5, 16.5, 14.5), 3),
        ball((2, 31, 0), (12, 14, 11.5), 4, (0, -15)),
        band((15, 39, 0), (14, 28, 0), 8.5, 6, 1, colour=0xF0EADC),
        band((14, 28, 0), (13, 12, 0), 5, 7, 2, colour=_WHITE),
        band((-6, 42, 0), (-15, 24, 0), 11, 11, 6, colour=0x5E544E, opacity=0.85),
        band((12, 24, 6), (18, 9, 3.5), 2.6, 2, 1, colour=_WHITE),  # The inside of the arm.
        patch((-14, 5, 0), (8, 8, 12), 4, colour=0xB8B2A8),
        patch((25, 1, 8), (4, 4, 10), 1.2, colour=0x35302E, fur=0.3),
    ),
    neck=((4, 38, 0, 9), (6, 42, 0, 8.4), (7, 45, 0, 8)),
    neck_wide=1.0,
    skull=(10, 50, 0),
    head_scale=1.14,
    head=(
        ball((0, 0.8, 0), (8.2, 8.6, 8.6), 1.5),
        ball((2, -3.2, 3.4), (6, 5, 5.4), 1.5),
        ball((6, -2.6, 0), (4.2, 4.4, 4), 1.5),
        ball((6, -6.6, 0), (3.2, 1.8, 2.8), 0.6),
        patch((6, -1, 0), (8, 9, 9), 2, colour=0x908B87, fur=0.4),
        patch((6, -7, 0), (5, 2.6, 5), 1, colour=_WHITE),
        ball((-1.5, 6.2, 10.2), (2, 5.4, 5), 0.6, (15,), soft=0.8, colour=0x77716C, fur=1.6, flow=(0, 0, 1)),
        ball((0.6, 5.6, 10.6), (1.6, 3.6, 3.3), -0.6, (15,)),
        patch((0.4, 4.2, 12), (2.4, 3.8, 3.8), 0.8, (15,), colour=0xF0ECE4, fur=2.6, lift=0.5),
        patch((0.2, 5.2, 8.6), (2, 2.4, 1.4), 0.7, (15,), colour=0x3E3634, fur=0.4),  # The ear's hollow.
        ball((9.1, -1.4, 0), (2.1, 3.3, 2.2), 0.3, (0, 14), soft=0.1, colour=0x34343A, fur=0, gloss=0.6),
        *line([(9.4, -5.6, 0), (8.2, -5.8, 2), (6.6, -5.4, 3.4)], 0.5, 0x3A302E),
        dot((7.2, 1, 4), 1.3, 0xBCB6AE, 0.8, opacity=0.5),
        *eye((7.2, 1, 4), 0.75, 0x4A2C14),
    ),
    fore=Limb(
        (
            (6, 34, 9, 5, 5.2),
            (9, 20, 11, 4.2, 4),
            (18, 7, 6.5, 2.8, 2.6),
            (20, 3, 6, 2.5, 1.4),
            (24.5, 1.2, 6, 0.8),
        ),
        2,
        (0.85, 0.9, 1, 1),
        toes=4,
        spread=1.6,
    ),
    hind=Limb(
        (
            (-3, 11, 9, 8, 8),
            (10, 15, 14, 5.4, 4.8),
            (11, 3.6, 13, 3.2, 2.9),
            (17, 2.6, 13.5, 2.6, 1.5),
            (22.5, 1.2, 14, 0.9),
        ),
        2,
        (0.8, 0.9, 1, 1),
        toes=4,
        spread=1.6,
    ),
    coat=Coat(
        colour=0x827E7C,
        fur=0.85,
        lift=0.4,
        gloss=0,
        grizzle=0.3,
        lumps=(2.2, 0.16),
        blotch=0.3,
        dust=0.1,
        period=5,
    ),
    stances=(
        Stance(hind=[_SEATED], fore=[Reach((20, 3, 6)), Reach((18, 3, 5))], nod=(-10, 4)),
        Stance(pitch=10, hind=[_SEATED], fore=[Reach((17, 18, 6), 30, -30), Reach((16, 4, 5))], nod=(-8, 6)),
        Stance(
            drop=-11,
            pitch=-48,
            hind=[Reach((5, 2.6, 10)), Reach((-3, 2.6, 10))],
            fore=[Reach((27, 3, 7), -15), Reach((36, 3, 7))],
            neck=(-45, -35),
            nod=(-10, 2),
        ),
    ),
    scale=(0.97, 1.15),
    look=75,
)

_GREY = replace(_KANGAROO, coat=replace(_KANGAROO.coat, colour=0x8E806E))
SPECIES = {"kangaroo": (_KANGAROO, _GREY), "koala": (_KOALA,)}
