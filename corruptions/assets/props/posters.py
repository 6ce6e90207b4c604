"""Advertisements for nothing in particular. None shows a person, a vehicle, an animal or a brand."""

from functools import cache

import numpy as np

from corruptions.assets.props.artwork import Canvas
from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.seeding import Rng
from corruptions.render.materials import Colour, pick, rgb
from corruptions.render.patterns import TEXELS, pattern

_PAPER = rgb(0xE8E6DF)
_INK = rgb(0x242426)
_BRIGHT = (0xC0282A, 0x1E4E96, 0xD8661E, 0x1F7458, 0x8C2460, 0x1B2C4E)
_TEXELS = 380  # Along a poster's longer side.


def _mixed(one: Colour | F32, other: Colour | F32, share: F32 | F64) -> F32:
    first, second = np.asarray(one, np.float32), np.asarray(other, np.float32)
    return first + (second - first) * share.astype(np.float32)[..., None]


@cache
def _coffee() -> F32:
    """A cup of coffee from above, on a wooden table and lit from the top left."""
    y, x = np.mgrid[:TEXELS, :TEXELS] * (2 / TEXELS) - 1

    def distance(right: float = 0.0, down: float = 0.0) -> F64:
        return np.sqrt((x - right) * (x - right) + (y - down) * (y - down))

    def within(distances: F64, radius: float, soft: float = 0.008) -> F64:
        return exact.smoothstep(radius + soft, radius - soft, distances)

    def shadowed(picture: F32, radius: float, offset: float) -> F32:
        return _mixed(picture, _INK, 0.7 * within(distance(offset, offset), radius, offset))

    out, lit_side = distance(), -(x + y)
    china = _mixed(rgb(0xB4B0A8), _PAPER, np.clip(0.6 + 0.5 * lit_side, 0, 1))
    hollow = _mixed(rgb(0x8C8880), _PAPER, np.clip(0.6 - 0.7 * lit_side, 0, 1))
    picture = shadowed(_mixed(rgb(0x94683E), rgb(0x482C1A), pattern("wood", 0)), 0.74, 0.06)
    picture = _mixed(picture, hollow, within(out, 0.74))  # The saucer.
    picture = shadowed(picture, 0.48, 0.09)
    handle = np.sqrt(np.square(x - np.clip(x, 0.4, 0.66)) + np.square(y - 0.3 * x))
    picture = _mixed(picture, china, within(np.minimum(out - 0.42, handle), 0.06))
    picture = _mixed(picture, hollow, within(out, 0.45))
    foam = np.clip(1.6 * pattern("marble", 1) + 1.6 * within(out, 0.12, 0.2) - 0.35, 0, 1)
    crema = _mixed(rgb(0x5C3218), rgb(0xB47C44), within(out, 0.34, 0.07))
    return _mixed(picture, _mixed(crema, rgb(0xE4D0AC), foam * within(out, 0.3, 0.05)), within(out, 0.39))


@cache
def _landscape(number: int) -> F32:
    """Hazy ranges under clouds, mirrored in a lake."""
    rng, shore = Rng("prop landscape", number), 132
    zenith, haze, land = (
        (0x2F6DB8, 0xC4D8E6, 0x2C4A26),
        (0x44487E, 0xF0A860, 0x2A2030),
        (0x2A86B8, 0xD8E4E0, 0x6A5A38),
    )[number % 3]
    cloud = np.roll(pattern("cloud", 0), rng.integer(0, TEXELS - 1), axis=1)
    y = (np.arange(shore, dtype=np.float32) / shore)[:, None]
    puffs = cloud[np.arange(shore) * 3 % TEXELS]
    picture = _mixed(
        _mixed(rgb(zenith), rgb(haze), y * np.ones_like(puffs)), _PAPER, exact.smoothstep(0.52, 0.9, puffs)
    )
    for far in (0.6, 0.3, 0.06):
        row = rng.integer(0, TEXELS - 1)
        outline = 0.6 * pattern("swell", 0)[row] + 0.25 * pattern("cloud", 1)[row] + 0.075
        ridge = 0.92 - 0.6 * far + (0.1 + far) * 0.7 * (0.5 - outline)
        rock = np.roll(cloud, rng.integer(0, 99), axis=0)[:shore]
        slope = _mixed(
            rgb(land), rgb(haze), np.clip(far * (0.45 + 2.5 * (rock - np.roll(rock, 2, axis=1))), 0, 1)
        )
        picture = _mixed(picture, slope * (0.5 + rock[..., None]), np.clip((y - ridge) * shore, 0, 1))
    ripples = 0.35 + 0.5 * pattern("drips", 0).T[:66, :, None]
    return np.concatenate([picture, picture[::-2] * ripples * np.array([0.7, 0.9, 1.0], np.float32)])


def _illustrated(rng: Rng, canvas: Canvas, width: float, height: float) -> None:
    """A picture, with a panel of text under it or beside it."""
    if rng.chance(0.4):
        picture, words = _coffee(), rng.choice((("COFFEE", "FRESH EVERY DAY"), ("KAFFEE", "NUR 1.99")))
    else:
        picture = _landscape(rng.integer(0, 5))
        words = rng.choice(
            (("URLAUB", "AB 299.-"), ("EXPLORE", "THE NORTH"), ("SOMMER", "AM SEE"), ("TRAVEL", "BOOK NOW"))
        )
    panel, ink = (pick(rng, *_BRIGHT), _PAPER) if rng.chance(0.65) else (_PAPER, pick(rng, *_BRIGHT))
    canvas.fill(0, 0, 2 * width, 2 * height, panel)
    if width > height:
        canvas.paste(0, 0, 0.58 * width, 2 * height, picture)
        x, top, wide, tall = 0.79 * width, 0.14 * height, 0.35 * width, 0.72 * height
    else:
        canvas.paste(0, 0, 2 * width, 0.62 * height, picture)
        x, top, wide, tall = 0.5 * width, 0.65 * height, 0.8 * width, 0.32 * height
    size = min(0.28 * tall, 0.24 * wide)
    canvas.text(words[0], x, top + 0.2 * tall, wide, size, ink, slant=rng.choice((0.0, 0.2)))
    canvas.text(words[1], x, top + 0.53 * tall, wide, 0.45 * size, ink)
    canvas.small_print(rng, x - wide / 2, top + 0.7 * tall, wide, 3, 0.09 * tall, ink)
    if rng.chance(0.5):
        short = min(width, height)
        canvas.disc(0.2 * short, 0.2 * short, 0.27 * short, rgb(0xE8C428))
        canvas.text(
            rng.choice(("NEU", "NEW", "-20%")),
            0.2 * short,
            0.2 * short,
            0.19 * short,
            0.07 * short,
            _INK,
            slant=0.2,
        )


def _typographic(rng: Rng, canvas: Canvas, width: float, height: float) -> None:
    """A sale or an event, in large letters."""
    strong = pick(rng, *_BRIGHT)
    ground, ink, accent = rng.choice(
        ((strong, _PAPER, rgb(0xECC830)), (_PAPER, strong, _INK), (rgb(0xE4C22E), _INK, rgb(0xB82424)))
    )
    head, offer, foot = rng.choice(
        (
            ("SALE", "-50%", "EVERYTHING MUST GO"),
            ("AKTION", "9.99", "NUR DIESE WOCHE"),
            ("FESTIVAL", "LIVE", "21. - 23. AUGUST"),
            ("OUTLET", "-30%", "OPEN ON SUNDAY"),
        )
    )
    x, short = width / 2, min(width, height)
    canvas.fill(0, 0, 2 * width, 2 * height, ground)
    canvas.text(head, x, 0.17 * height, 0.8 * width, 0.19 * short, ink)
    if rng.chance(0.5):
        canvas.disc(x, 0.49 * height, min(0.4 * height, 0.7 * width), accent)
    else:
        canvas.lines([-short, 0.57 * height, width + short, 0.41 * height], 0.3 * short, accent)
    canvas.text(offer, x, 0.49 * height, 0.3 * short, 0.16 * short, ground, slant=0.2)
    canvas.text(foot, x, 0.75 * height, 0.84 * width, 0.055 * short, ink)
    canvas.fill(0, 0.84 * height, 2 * width, height, ink)
    canvas.small_print(rng, 0.08 * width, 0.86 * height, 0.84 * width, 3, 0.038 * height, ground)


def _concert(rng: Rng, canvas: Canvas, width: float, height: float) -> None:
    """Stage lights in haze, behind a title."""
    rows, columns = 96, 96
    y, x = (np.mgrid[:rows, :columns] / rows).astype(np.float32)
    beams = pattern("drips", 1)[rng.integer(0, 99)][(128 + 40 * (x - 0.5) / (y + 0.2)).astype(np.int64)]
    glow = np.clip(2.4 * beams - 0.6, 0, 1) * (1 - y) * (0.3 + pattern("cloud", 1)[:rows, :columns])
    colour = pick(rng, 0xF06A28, 0x3C8CF0, 0xE040A0, 0x30C8B0)
    canvas.paste(0, 0, 2 * width, 2 * height, _mixed(rgb(0x1E1A34), colour, glow))
    short, x_m = min(width, height), width / 2
    title = rng.choice((("OPEN", "AIR"), ("NIGHT", "OF SOUL"), ("ROCK", "AM PARK"), ("ZIRKUS", "LUNA")))
    for line, word in enumerate(title):
        canvas.text(word, x_m, 0.42 * height + (line - 0.5) * 0.25 * short, 0.8 * width, 0.17 * short, _PAPER)
    canvas.text(
        rng.choice(("12. MAI", "29. AUGUST", "LIVE 2019")),
        x_m,
        0.78 * height,
        0.6 * width,
        0.07 * short,
        colour,
    )
    canvas.small_print(rng, 0.2 * width, 0.86 * height, 0.6 * width, 2, 0.04 * height, _PAPER)


def poster(rng: Rng, width_m: float, height_m: float) -> Canvas:
    canvas = Canvas(width_m, height_m, _TEXELS / max(width_m, height_m))
    rng.choice((_illustrated, _illustrated, _illustrated, _typographic, _concert))(
        rng, canvas, width_m, height_m
    )
    return canvas
