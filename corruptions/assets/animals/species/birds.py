"""Flamingo and penguins. A folded wing or a flipper is the fore limb."""

from corruptions.assets.animals.anatomy import Coat, Limb, Reach, Species, Stance
from corruptions.assets.animals.forms import ball, band, dot, eye, line, patch, rod

_BLACK, _WHITE = 0x17171A, 0xE6E3DA


def _flamingo(plumage: int, deep: int) -> Species:
    bare = {"fur": 0, "gloss": 0.35}
    planted = Reach((1, 1.2, 3))
    return Species(
        cell=0.85,
        body=(
            ball((0, 81, 0), (20, 11.5, 10), 3, (0, 8)),
            rod((-10, 80, 0), (-29, 73, 0), 8.5, 2, 3),
            band((6, 84, 9), (-26, 78, 4), 7, 6, 3, fur=6, lift=0.2),
            band((-12, 78, 8), (-30, 73, 3), 4, 4, 3, colour=deep),
            band((-20, 72.5, 4), (-31, 71, 2), 1.6, 1.6, 0.6, colour=_BLACK),
            band((20, 84, 0), (22, 125, 0), 9, 14, 5, colour=deep, opacity=0.55),
            band((20, 92, 0), (22, 125, 0), 12, 14, 3, fur=0.8),
            band((0, 0, 4), (-2, 56, 4), 13, 12, 1, colour=0xC98C84, **bare),
            patch((-4, 39, 4), 4, 2, colour=0xC85A5E),
            patch((4, 0, 4), (10, 4, 9), 2, colour=0xC8686A),
            ball((6, 0.7, 4), (3.6, 0.8, 3.6), 0.5, bone="hind3"),  # The web.
        ),
        neck=(
            (14, 82, 0, 5.5),
            (22, 85, 0, 3.2),
            (26.5, 92, 0, 2.4),
            (25.5, 100, 0, 2.1),
            (20.5, 108, 0, 1.9),
            (17, 116, 0, 1.9),
            (17.5, 123, 0, 1.9),
            (21.5, 127.5, 0, 2.1),
        ),
        neck_wide=1.0,
        skull=(24.5, 128, 0),
        head=(
            ball((0, 0, 0), (4, 2.9, 2.4), 1),
            rod((3, -0.4, 0), (7.6, -1.6, 0), 2, 1.9, 0.5, 0.8, soft=0.2, colour=0xE2C2B6, **bare),
            rod((7.6, -1.6, 0), (10, -7, 0), 1.8, 0.6, 0.2, 0.8),
            patch((10.4, -5.6, 0), (4, 3.4, 3), 0.2, (0, 30), colour=_BLACK, **bare),
            *line([(3.6, -0.8, 1.8), (7.4, -0.9, 1.5), (8.6, -3, 1.2)], 0.35, 0x5A3434),
            *eye((1.6, 0.8, 2.2), 0.42, 0xD8C878),
        ),
        fore=Limb(
            (
                (11, 84, 6, 4, 6),
                (-2, 86, 7, 7, 7),
                (-14, 81.5, 5.5, 6, 5),
                (-24, 77, 3.5, 3.4, 2),
                (-33, 72, 2, 0.8),
            ),
            1.5,
            (0.55, 0.55, 0.6, 0.7),
            toes=3,
            spread=1.6,
        ),
        hind=Limb(
            (
                (0, 75, 4, 3, 1.1),
                (-4, 39, 4, 1.5, 0.85),
                (0, 4, 4, 0.85, 0.9),
                (1, 1.2, 4, 1.2, 0.8),
                (9.5, 0.7, 4, 0.6),
            ),
            2,
            (0.9, 0.9, 1, 1),
            toes=3,
            spread=3.6,
        ),
        coat=Coat(
            colour=plumage, fur=2.5, lift=0.15, gloss=0, grizzle=0.13, lumps=(3, 0.2), blotch=0.15, dust=0.05
        ),
        stances=(
            Stance(neck=(-10, 8), nod=(-25, 0)),
            Stance(stride=34, neck=(-20, 0), nod=(-25, -5)),
            Stance(hind=[planted, Reach((5, 52, 4), 100, -110)], neck=(-5, 12), nod=(-30, -5)),
            Stance(pitch=-8, stride=40, neck=(-48, -30), nod=(-50, -30), look_share=0.6),  # Foraging.
        ),
        scale=(0.9, 1.06),
        look=40,
        bend=6,
        armless=True,
    )


_FLAT = Reach((5, 1.6, 6))
_KING = Species(
    cell=1.05,
    body=(
        ball((0, 33, 0), (15.5, 26, 15), 4),
        ball((2, 54, 0), (12.5, 18, 12.5), 4),
        rod((-8, 16, 0), (-19, 3, 0), 7, 1.2, 3, 1.3),  # Tail.
        band((-9, 62, 0), (-9, 40, 0), 5, 8, 6, colour=0x666E78),
        band((9, 60, 0), (9, 14, 0), 12.2, 16.2, 0.2, wide=1.15, colour=_BLACK),
        band((9.6, 60, 0), (9.6, 14, 0), 11.6, 15.8, 0.2, wide=1.15, colour=_WHITE),
        patch((10, 72, 0), (7, 7, 7), 4, colour=0xEBC55A),
        patch((9, 75, 0), (4, 3, 5), 2, colour=0xE89A28),
        band((0, 60, 15), (1, 28, 21.5), 4.2, 5.5, 0.4, wide=0.5, colour=0x3A3F46, fur=0),
        patch((6, 0, 6), (13, 4.6, 10), 0.5, colour=0x242224, fur=0, gloss=0.4),
        ball((10, 1, 6.5), (4, 0.9, 3.6), 0.5, bone="hind3"),
    ),
    neck=((2, 64, 0, 9), (3, 73, 0, 6.2), (3.5, 80, 0, 5.2)),
    neck_wide=1.0,
    skull=(5, 83, 0),
    head=(
        ball((0, 0, 0), (6.2, 4.8, 4.4), 1.5),
        rod((4.5, -0.3, 0), (11, -0.6, 0), 2, 1, 1, 0.8),
        rod((11, -0.6, 0), (16.5, -2, 0), 1, 0.35, 0.1, 0.8),
        patch((3, 0.5, 0), (16, 7.5, 9), 0.4, colour=_BLACK, fur=0.3, gloss=0.3),
        dot((-2.6, -1, 4), 2.3, 0xF0A626, 0.2),
        *line([(-2.4, -2, 4.2), (-0.5, -5.5, 5), (2.5, -8.5, 4)], 1.8, 0xF0A626),
        *line([(6, -1.3, 1.5), (11.5, -1.3, 0.8)], 1.0, 0xE88444),
        *eye((2.8, 1, 3.4), 0.5, 0x2A1A10),
    ),
    fore=Limb(
        (
            (0, 62, 11, 3, 3.4),
            (-1.5, 52, 16, 3.8, 4.1),
            (0, 41, 19, 3.9, 3.6),
            (1, 33, 20.5, 2.8, 2.6),
            (1, 26, 21.5, 1.2),
        ),
        1,
        (0.45, 0.33, 0.33, 0.45),
    ),
    hind=Limb(
        (
            (0, 22, 6, 6, 6.5),
            (4, 13, 6.5, 5.5, 4.8),
            (1, 4.5, 6, 2.6, 2),
            (5, 1.6, 6, 1.9, 1.3),
            (13.5, 1, 7, 0.8),
        ),
        3,
        (0.9, 0.9, 1, 1),
        toes=3,
        spread=3.2,
    ),
    coat=Coat(
        colour=0x3E444C,
        fur=0.7,
        lift=0.12,
        gloss=0.35,
        grizzle=0.12,
        lumps=(2, 0.14),
        blotch=0.12,
        dust=0.25,
        period=5,
    ),
    stances=(
        Stance(hind=[_FLAT], nod=(-12, 25)),
        Stance(stride=10, pitch=-6, neck=(-18, -4), nod=(-18, 8)),
        Stance(hind=[_FLAT], fore=[Reach((-6, 37, 27), -15, -15)], nod=(0, 30)),
        Stance(stride=14, pitch=-10, fore=[Reach((-10, 38, 24), -25, -25)], neck=(-30, -15), nod=(-35, -10)),
    ),
    scale=(0.95, 1.1),
    look=70,
    bend=16,
    armless=True,
)

SPECIES = {
    "flamingo": (_flamingo(0xF0A48C, 0xE8664A), _flamingo(0xF0C4B8, 0xE88478), _flamingo(0xF09070, 0xE45A3C)),
    "penguin": (_KING,),
}
