"""Town houses. A facade is built in the plane z = 0, along x from 0, and is seen from negative z."""

from dataclasses import dataclass

from corruptions.core.classes import BUILDING
from corruptions.core.exact import PI
from corruptions.core.seeding import Rng
from corruptions.demo.finishes import ashlar, brick, grey, mottled, paint, plaster, polished
from corruptions.demo.lettering import lettering
from corruptions.render.groups import Group, join, labelled, placed
from corruptions.render.materials import Material, Tile, dimmed
from corruptions.render.mesh import Part
from corruptions.render.shapes import box, panel, polygon, tube

BAY_M = 2.6
DEPTH_M = 4 * BAY_M
_STOREY_M = 3.0
_GROUND_FLOOR_M = 3.6
_REVEAL_M = 0.13

_WALLS = (
    *(
        plaster(colour)
        for colour in (
            (0.72, 0.66, 0.52),
            (0.74, 0.72, 0.67),
            (0.7, 0.52, 0.26),
            (0.62, 0.38, 0.27),
            (0.45, 0.52, 0.43),
            (0.48, 0.54, 0.6),
            (0.75, 0.64, 0.38),
            (0.66, 0.52, 0.44),
            (0.6, 0.58, 0.54),
        )
    ),
    brick((0.36, 0.15, 0.09)),
    brick((0.44, 0.27, 0.16)),
    ashlar((0.56, 0.47, 0.34)),
)
_ROOFS = ((0.27, 0.1, 0.06), (0.08, 0.085, 0.1), (0.2, 0.1, 0.07))
_ACCENTS = (
    (0.35, 0.03, 0.03),
    (0.02, 0.13, 0.07),
    (0.02, 0.07, 0.22),
    (0.04, 0.04, 0.045),
    (0.14, 0.07, 0.035),
)
_SHOPS = ("CAFE", "HOTEL", "MARKT", "APOTHEKE", "BISTRO", "OPTIK", "KIOSK", "FOTO", "MUSIK")
_WHITE = paint(grey(0.78))
_IRON = paint(grey(0.03))
_PANE = polished((0.012, 0.016, 0.02), gloss=2.2)
_CURTAIN = polished((0.33, 0.32, 0.29), gloss=2.2)


@dataclass(frozen=True, kw_only=True)
class _Style:
    wall: Material
    base: Material
    trim: Material
    accent: Material
    half_window_m: float
    window_top_m: float
    shutters: bool
    ornate: bool


def _opening(half: float, y: tuple[float, float], height: float, wall: Material, reveal: Material) -> Group:
    """A bay of wall, centred on x = 0, around a recess."""
    edge = BAY_M / 2
    rim = [(-half, y[0]), (half, y[0]), (half, y[1]), (-half, y[1]), (-half, y[0])]
    return join(
        panel((-edge, -half), (0, height), 0, wall),
        panel((half, edge), (0, height), 0, wall),
        panel((-half, half), (0, y[0]), 0, wall),
        panel((-half, half), (y[1], height), 0, wall),
        *(
            polygon([(*rim[i], 0), (*rim[i + 1], 0), (*rim[i + 1], _REVEAL_M), (*rim[i], _REVEAL_M)], reveal)
            for i in range(4)
        ),
    )


def _windows(style: _Style, wall: Material, height: float) -> list[Group]:
    """One bay in its variants: bare glass, curtains, and a blind half down."""
    half, sill, top = style.half_window_m, height - 2.2, height - _STOREY_M + style.window_top_m
    parts: list[Part | Group] = [
        _opening(half, (sill, top), height, wall, style.trim),
        panel((-half, half), (sill, top), _REVEAL_M, _PANE),
        box((-half - 0.12, half + 0.12), (sill - 0.09, sill), (-0.09, 0), style.trim),
        *(panel((x - 0.04, x + 0.04), (sill, top), 0.11, _WHITE) for x in (0.04 - half, 0, half - 0.04)),
        *(panel((-half, half), (y, y + 0.06), 0.105, _WHITE) for y in (sill, top - 0.5, top - 0.06)),
    ]
    if style.ornate:
        parts.append(box((-half - 0.2, half + 0.2), (top + 0.14, top + 0.24), (-0.13, 0), style.trim))
        parts.append(panel((-half - 0.14, half + 0.14), (top, top + 0.14), -0.01, style.trim))
    for side in (-1, 1):
        if style.shutters:
            parts.append(
                box((side * (half + 0.03), side * (half + 0.48)), (sill, top), (-0.04, 0), style.accent)
            )
        elif style.ornate:
            parts.append(panel((side * half, side * (half + 0.14)), (sill, top), -0.01, style.trim))
    bare = join(*parts)
    curtains = [panel((side * half, side * half * 0.4), (sill, top), 0.12, _CURTAIN) for side in (-1, 1)]
    blind = panel((-half, half), (top - 0.7, top), 0.08, paint((0.45, 0.44, 0.4)))
    return [bare, bare, join(bare, *curtains), join(bare, *curtains), join(bare, blind)]


def _balcony(style: _Style) -> Group:
    bars = [panel((i / 7 - 1.01, i / 7 - 0.98), (0.1, 1.05), -0.85, _IRON) for i in range(15)]
    for x in (-1, 1):
        bars += [box((x - 0.015, x + 0.015), (0.1, 1.05), (-i / 7, 0.03 - i / 7), _IRON) for i in range(1, 7)]
    rail = tube(
        [(-1, 1.05, 0), (-1, 1.05, -0.85), (1, 1.05, -0.85), (1, 1.05, 0)],
        0.03,
        _IRON,
        side=(0, 1, 0),
        sides=4,
    )
    return join(box((-1.05, 1.05), (-0.05, 0.12), (-0.9, 0), style.trim), rail, *bars)


def _awning(width: float, style: _Style, striped: bool) -> Group:
    strips = []
    for i in range(count := int(width / 0.3)):
        a, b = 0.2 + (width - 0.4) * i / count, 0.2 + (width - 0.4) * (i + 1) / count
        cloth = _WHITE if striped and i % 2 else style.accent
        strips.append(polygon([(a, 2.85, 0), (b, 2.85, 0), (b, 2.4, -1.3), (a, 2.4, -1.3)], cloth))
        strips.append(panel((a, b), (2.22, 2.4), -1.3, cloth))
    return join(*strips)


def _shop(bays: int, style: _Style, rng: Rng) -> Group:
    width = bays * BAY_M
    display = polished(
        (0.02, 0.016, 0.012), second=(0.45, 0.33, 0.2), figure=Tile("shelves", 5.3, 6.7), gloss=2.2, glow=0.2
    )
    bay = join(
        _opening(1.08, (0.5, 2.8), _GROUND_FLOOR_M, style.base, style.accent),
        panel((-1.08, 1.08), (0.5, 2.8), _REVEAL_M, display),
        panel((-0.03, 0.03), (0.5, 2.8), 0.1, style.accent),
        panel((-1.08, 1.08), (2.25, 2.31), 0.11, style.accent),
    )
    name = rng.choice(_SHOPS)
    blade = join(
        box((-0.5, 0.5), (-0.24, 0.24), (-0.04, 0.04), style.accent),
        *(placed(lettering(name[:5], 0, -0.05, 0.22, _WHITE), yaw=turn) for turn in (0, PI)),
    )
    parts: list[Part | Group] = [
        *(placed(bay, (i + 0.5) * BAY_M) for i in range(bays)),
        box((0.2, width - 0.2), (2.9, 3.48), (-0.1, 0), style.accent),
        placed(lettering(name, 3.19, -0.11, 0.38, _WHITE, 1.7), width / 2),
    ]
    if len(name) <= 5:
        parts.append(placed(blade, 0.5, 3.9, -0.6, yaw=PI / 2))
    if rng.chance(0.6):
        parts.append(_awning(width, style, rng.chance(0.6)))
    return join(*parts)


def _entrance_floor(bays: int, style: _Style, rng: Rng) -> Group:
    door = join(
        _opening(0.65, (0.25, 2.8), _GROUND_FLOOR_M, style.base, style.trim),
        panel((-0.65, 0.65), (0.25, 2.8), _REVEAL_M, style.accent),
        panel((-0.45, 0.45), (1.3, 2.6), 0.12, _PANE),
        box((-0.9, 0.9), (0, 0.25), (-0.35, 0), style.trim),
    )
    windows, entrance = _windows(style, style.base, _GROUND_FLOOR_M), rng.integer(0, bays - 1)
    plinth = box((-BAY_M / 2, BAY_M / 2), (0, 0.75), (-0.05, 0), ashlar((0.24, 0.22, 0.2)))
    row = [door if i == entrance else join(rng.choice(windows), plinth) for i in range(bays)]
    return join(*(placed(bay, (i + 0.5) * BAY_M) for i, bay in enumerate(row)))


def _facade(bays: int, storeys: int, style: _Style, rng: Rng) -> Group:
    width, eaves = bays * BAY_M, _GROUND_FLOOR_M + storeys * _STOREY_M
    windows = _windows(style, style.wall, _STOREY_M)
    parts: list[Part | Group] = [
        (_shop if rng.chance(0.6) else _entrance_floor)(bays, style, rng),
        box((0, width), (_GROUND_FLOOR_M - 0.08, _GROUND_FLOOR_M + 0.1), (-0.12, 0), style.trim),
        box((0, width), (eaves - 0.2, eaves), (-0.35, 0), style.trim),
        tube([(0.12, 0, -0.09), (0.12, eaves, -0.09)], 0.05, paint(grey(0.2))),
    ]
    balcony, balcony_bay = _balcony(style), rng.integer(1, 2 * bays)
    for storey in range(storeys):
        floor = _GROUND_FLOOR_M + storey * _STOREY_M
        parts += [placed(rng.choice(windows), (i + 0.5) * BAY_M, floor) for i in range(bays)]
        if balcony_bay < bays:
            parts.append(placed(balcony, (balcony_bay + 0.5) * BAY_M, floor + 0.2))
    return join(*parts)


def _roof(bays: int, style: _Style, rng: Rng) -> Group:
    width, ridge, middle = bays * BAY_M, rng.uniform(3, 4.6), DEPTH_M / 2
    tiles = mottled(rng.choice(_ROOFS))
    dormer = join(
        box((-0.6, 0.6), (0.3, 1.9), (0.6, 3.5), style.wall),
        panel((-0.4, 0.4), (0.8, 1.7), 0.59, _PANE),
        box((-0.75, 0.75), (1.9, 2.02), (0.4, 3.6), tiles),
    )
    chimney = box((0, 0.6), (1, ridge + 0.9), (middle - 1.6, middle - 0.6), brick(_ROOFS[0]))
    return join(
        *(
            polygon(
                [(-0.15, 0, z), (width + 0.15, 0, z), (width + 0.15, ridge, middle), (-0.15, ridge, middle)],
                tiles,
            )
            for z in (-0.35, DEPTH_M + 0.35)
        ),
        *(polygon([(x, 0, 0), (x, ridge, middle), (x, 0, DEPTH_M)], style.wall) for x in (0, width)),
        *(placed(dormer, (i + 0.5) * BAY_M) for i in range(rng.integer(0, 1), bays, 2)),
        placed(chimney, rng.uniform(0.5, width - 1)),
    )


def house(bays: int, storeys: int, rng: Rng, *, open_end: int = 0) -> Group:
    """A house `bays` wide. With `open_end` -1 or 1, its left or right end is a facade too."""
    wall = rng.choice(_WALLS)
    style = _Style(
        wall=wall,
        base=rng.choice([wall, ashlar(dimmed(wall.colour, 0.8)), _WALLS[-1]]),
        trim=plaster(rng.choice([(0.76, 0.74, 0.68), (0.76, 0.74, 0.68), (0.42, 0.26, 0.2)])),
        accent=paint(rng.choice(_ACCENTS)),
        half_window_m=rng.uniform(0.52, 0.72),
        window_top_m=rng.uniform(2.35, 2.65),
        shutters=rng.chance(0.25),
        ornate=rng.chance(0.6),
    )
    width, eaves = bays * BAY_M, _GROUND_FLOOR_M + storeys * _STOREY_M
    parts: list[Part | Group] = [
        _facade(bays, storeys, style, rng),
        placed(_roof(bays, style, rng), y=eaves),
        panel((0, width), (0, eaves), DEPTH_M, wall),
    ]
    for end, x, z in ((-1, 0.0, DEPTH_M), (1, width, 0.0)):
        side = (
            _facade(4, storeys, style, rng) if end == open_end else panel((0, DEPTH_M), (0, eaves), 0, wall)
        )
        parts.append(placed(side, x, 0, z, yaw=-end * PI / 2))
    return labelled(BUILDING, parts)


def church() -> Group:
    """A tower with a copper spire, to close the view."""
    stone = ashlar((0.42, 0.3, 0.22))
    belfry = [panel((x - 0.5, x + 0.5), (y, y + 3), -3.02, _IRON) for x in (-1.1, 1.1) for y in (14, 20)]
    return labelled(
        BUILDING,
        [
            box((-3, 3), (0, 25), (-3, 3), stone),
            *(box((-3.25, 3.25), (y, y + 0.4), (-3.25, 3.25), stone) for y in (18.3, 24.7)),
            *belfry,
            tube(
                [(0, 25, 0), (0, 27, 0), (0, 38, 0)],
                [3.6, 2.1, 0.05],
                plaster((0.14, 0.3, 0.25)),
                sides=8,
            ),
        ],
    )
