"""Night on streets whose things stand at known places, against the laws of light and its own mask's rule."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from corruptions.core import classes
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.photometry import Sources, illuminate
from corruptions.effects.air.night.records import TINTS, Lamp
from corruptions.effects.base import Turn
from corruptions.effects.chain import Link, render_chain
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.formats.sources import find_scenes
from corruptions.scene.scene import Frame, Scene
from tests.effects.optics import bare, effect, linear, paint, sample
from tests.streets import street

SHAPE = (256, 512)
CAMERA = DEFAULT_CAMERA.scaled_to(SHAPE)
CALM = ("speed_m_per_s=0", "exposure_stops=0", "street_lamps.sodium_share=0")
CLEAR = (*CALM, "levels.noise_steps=0", "bloom_factor=0", "streak_factor=0")
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
V, U = np.mgrid[: SHAPE[0], : SHAPE[1]]
X, Z = CAMERA.ground_point(U, np.maximum(V, CAMERA.horizon_v + 0.01))


def night(*keys):
    return effect("night", *keys)


def upright(x_m, z_m, width_m, top_m, foot_m=0.0):
    (left, top), (right, foot) = (
        CAMERA.project(x_m - width_m / 2, top_m, z_m),
        CAMERA.project(x_m + width_m / 2, foot_m, z_m),
    )
    return (left <= U) & (right >= U) & (top <= V) & (foot >= V)


def square(*things):
    """A grey road before a wall at 45 m, under a white sky. A thing is (region, label, colour)."""
    labels = np.where(Z < 45, classes.ROAD, classes.BUILDING).astype(np.uint8)
    labels[CAMERA.project(0, 7, 45)[1] > V] = classes.SKY
    labels[(Z < 45) & (X > 5)] = classes.SIDEWALK
    image = np.select([labels == classes.SKY, labels == classes.BUILDING], [235, 140], 80)[..., None].repeat(
        3, 2
    )
    for region, label, colour in things:
        labels[region], image[region] = label, colour
    return Scene(id="square", image=image.astype(np.uint8), labels=labels, camera=CAMERA)


def car(x_m, z_m):
    return upright(x_m, z_m, 1.8, 1.5), classes.CAR, 60


def lamp(kind, colour, x_m, y_m, z_m):
    u, v = CAMERA.project(x_m, y_m, z_m)
    return Lamp(kind=kind, colour=colour, u=u, v=v, distance_m=z_m)


def with_lamps(subject, scene, *lamps):
    return sample(subject, scene).model_copy(update={"lamps": lamps})


def lit_by(subject, scene, *lamps, severity=3):
    return subject.render(scene, with_lamps(subject, scene, *lamps), severity)


def light(frame):
    return linear(frame.image) @ LUMINANCE


def lamps_of(scene, kind):
    return [each for each in sample(night(), scene).lamps if each.kind == kind]


def chained(scene, parameters, subject, *others, severity=3):
    links = [Link("night", subject, parameters)]
    links += [Link(name, other, sample(other, scene)) for name, other in others]
    return render_chain(scene, links, severity)[0]


def test_a_lamp_lights_the_ground_by_the_inverse_square_and_the_cosine():
    points, normals, received = np.zeros((3, 1, 3, 4), np.float32)
    points[0, 0], normals[0, 1] = (0, 10, 20, 40), 1
    even = ((0, 20, 0), (400, 400, 400), (0, -1, 0), (-2, -1, 0))
    illuminate(points, normals, Sources(*np.array(even, np.float32)[:, None]), received)
    assert_allclose(received[0, 1], 400 * 20 / np.hypot(20, points[0, 0]) ** 3, rtol=0.01)


def test_a_street_lamp_makes_a_pool_of_its_own_colour():
    subject, scene = night(*CLEAR, "beam_lux=0"), square()
    frame = lit_by(subject, scene, lamp("street", "sodium", -2, 6, 14))
    under, far = (np.hypot(X + 2, Z - 14) < 1.5), (Z > 34) & (Z < 42) & (abs(X - 3) < 1)
    assert light(frame)[under].mean() > 8 * light(frame)[far].mean()
    red, green, blue = linear(frame.image)[under].mean(axis=0)
    assert red > 1.7 * green > 6 * blue


def test_the_cars_beams_light_the_road_ahead_and_what_is_low():
    person = upright(0, 12, 0.6, 1.8)
    shown = light(lit_by(night(*CLEAR), square((person, classes.PERSON, 110)), severity=5))
    ahead, aside = ((abs(X - x) < 0.2) & (abs(Z - 10) < 1) for x in (0.8, -4.5))
    assert shown[ahead].mean() > 8 * shown[aside].mean()
    assert shown[upright(0, 12, 0.3, 0.4, 0.1)].mean() > 5 * shown[upright(0, 12, 0.3, 1.7, 1.3)].mean()


def test_a_sign_shines_back_and_a_wall_of_its_colour_does_not():
    board, inner = upright(3, 25, 1.4, 3.4, 2), upright(3, 25, 0.6, 3, 2.4)
    post = (upright(3, 25, 0.15, 2), classes.POLE, 90)
    sign, wall = (
        light(lit_by(night(*CLEAR), square(post, (board, label, 170)), severity=5))[inner].mean()
        for label in (classes.TRAFFIC_SIGN, classes.WALL)
    )
    assert sign > 10 * wall


def test_oncoming_cars_show_head_lamps_others_tail_lamps_and_parked_ones_none():
    scene = square(car(0, 14), car(-4, 20), car(6, 22))
    heads, tails = lamps_of(scene, "head"), lamps_of(scene, "tail")
    assert len(heads) == len(tails) == 2
    for pair, (x_m, z_m) in ((heads, (-4, 20)), (tails, (0, 14))):
        assert all(upright(x_m, z_m, 1.8, 1.1, 0.5)[round(each.v), round(each.u)] for each in pair)
        assert (pair[1].u - pair[0].u) * z_m / CAMERA.fx == pytest.approx(1.3, abs=0.15)


def test_tail_lamps_sit_on_the_red_glass_that_the_picture_shows():
    glass = [(upright(-4 + side, 16, 0.25, 1.15, 0.95), classes.CAR, (110, 30, 30)) for side in (-0.7, 0.7)]
    scene = square(car(-4, 16), *glass)
    assert not lamps_of(scene, "head")
    assert [
        region[round(at.v), round(at.u)]
        for (region, _, _), at in zip(glass, lamps_of(scene, "tail"), strict=True)
    ] == [True, True]


@pytest.mark.parametrize(
    ("colour", "rgb", "y_m"), [("red", (240, 60, 40), 3.3), ("green", (40, 220, 190), 2.7)]
)
def test_a_traffic_light_keeps_its_colour(colour, rgb, y_m):
    lens = upright(2, 15, 0.2, y_m + 0.1, y_m - 0.1)
    housing = upright(2, 15, 0.35, 3.5, 2.5), classes.TRAFFIC_LIGHT, 30
    scene = square((upright(2, 15, 0.1, 2.5), classes.POLE, 90), housing, (lens, classes.TRAFFIC_LIGHT, rgb))
    [signal] = lamps_of(scene, "signal")
    assert signal.colour == colour
    assert lens[round(signal.v), round(signal.u)]


def test_a_tall_post_bears_a_street_lamp():
    top = CAMERA.project(4, 6.5, 35)
    lamps = lamps_of(square((upright(4, 35, 0.25, 6.5), classes.POLE, 90)), "street")
    assert min(np.hypot(each.u - top[0], each.v - top[1]) for each in lamps) < 4


def test_some_windows_are_lit_and_later_ones_only_go_out():
    panes = [upright(x, 45, 1.0, 6.0, 4.4) for x in np.arange(-19, 18, 3.0)]
    scene, lit = square(*((pane, classes.BUILDING, 40) for pane in panes)), []
    for share in (1, 0.5, 0):
        shown = light(lit_by(night(*CLEAR, f"levels.lit_window_share={share}"), scene))
        lit.append({n for n, pane in enumerate(panes) if np.median(shown[pane]) > 0.02})
    assert set(range(len(panes))) == lit[0] > lit[1] > lit[2] == set()


def test_a_person_before_a_lit_shop_is_a_silhouette():
    shop, head = upright(2, 45, 3, 2.8, 1.5), upright(1.3, 30, 0.3, 1.8)
    scene = square((shop, classes.BUILDING, 40), (head, classes.PERSON, 60))
    shown = light(lit_by(night(*CLEAR, "levels.lit_window_share=1"), scene))
    assert np.median(shown[shop & ~head]) > 5 * np.median(shown[shop & head])


def test_the_suns_shadows_are_taken_out():
    scene = square()
    shade = (X < -0.5) & (Z < 25)
    image = np.where((scene.labels == classes.ROAD)[..., None], np.uint8((125, 120, 110)), scene.image)
    image[shade] = 52, 56, 62
    frame = lit_by(
        night(*CLEAR, "beam_lux=0", "levels.street_lux=0"), replace(scene, image=image), severity=1
    )
    one, other = ((abs(X - x) < 0.5) & (abs(Z - 11) < 2) for x in (-2.2, 1.5))
    assert linear(image)[other].mean() > 4 * linear(image)[one].mean()
    assert_allclose(linear(frame.image)[one].mean(axis=0), linear(frame.image)[other].mean(axis=0), rtol=0.25)


def test_a_thing_in_front_hides_a_lamp_and_its_glare():
    subject, behind = night(*CALM, "beam_lux=0"), lamp("head", "led", 0, 0.7, 30)
    around = np.hypot(U - behind.u, V - behind.v) < 8
    assert light(lit_by(subject, square(), behind))[around].mean() > 0.2
    assert light(lit_by(subject, square(car(0, 12)), behind))[around].mean() < 0.01


def test_motion_blurs_a_near_thing_by_the_cars_travel():
    scene, row = square((upright(-3.2, 10, 3, 3), classes.WALL, 200)), int(CAMERA.horizon_v)
    stripe = upright(-3.2, 10, 0.04, 3)
    scene = replace(scene, image=np.where(stripe[..., None], np.uint8(0), scene.image))
    middle, widths = int(U[stripe].mean()), []
    for speed in (0, 10):
        keys = (*CLEAR, f"speed_m_per_s={speed}", "levels.exposure_ms=40")
        line = light(lit_by(night(*keys), scene, severity=1))[row, middle - 12 : middle + 13]
        dip = np.linspace(line[0], line[-1], line.size) - line
        widths.append(dip.sum() / dip.max())
    assert widths[0] < 3
    assert widths[1] == pytest.approx(3.2 * CAMERA.fx / 10 * 0.4 / 10, abs=1.5)


@pytest.mark.parametrize("least", [2, 5])
def test_the_mask_is_where_the_scenes_light_is_under_so_many_deviations_of_the_noise(least):
    scene, keys = square(), (*CALM, f"invalid_below_signal_to_noise={least}")
    noisy = lit_by(night(*keys, "levels.noise_steps=2"), scene, severity=5)
    quiet = light(lit_by(night(*keys, "levels.noise_steps=0"), scene, severity=5))
    signal = ndimage.uniform_filter(quiet - quiet.min(), 5)
    ratio = signal / np.sqrt(ndimage.uniform_filter(np.square(light(noisy) - quiet), 21))
    solid = scene.labels != classes.SKY
    assert noisy.invalid[solid & (ratio < 0.7 * least)].mean() > 0.98
    assert noisy.invalid[solid & (ratio > 1.4 * least)].mean() < 0.02
    assert not noisy.invalid[~solid].any()


def test_the_dusk_sky_is_valid_where_it_shows_through_a_crown():
    crown, gap = (abs(U - 256) < 50) & (V < 60), (abs(U - 256) < 14) & (abs(V - 30) < 10)
    scene = square((crown, classes.VEGETATION, 45), (gap, classes.VEGETATION, 235))
    frame, inside = lit_by(night(*CALM), scene, severity=1), ndimage.binary_erosion(gap, iterations=3)
    assert light(frame)[inside].min() > 0.1
    assert not frame.invalid[inside].any()


def test_a_white_lamp_is_invalid_and_its_halo_is_not():
    head = lamp("head", "led", -2, 0.7, 12)
    frame, away = lit_by(night(*CALM), square(), head, severity=1), np.hypot(U - head.u, V - head.v)
    assert frame.invalid[away < 1.5].all()
    assert frame.image[frame.invalid].min() > 245


def test_levels_fade_in_from_the_clean_frame_and_lose_ever_more():
    scene = street(1, SHAPE)
    faint, *frames = (paint(night(), scene, severity=level) for level in (0.001, 1, 2, 3, 4, 5))
    assert np.abs(faint.image.astype(int) - scene.image).max() <= 1
    assert not faint.invalid.any()
    assert (np.diff([light(frame)[scene.labels == classes.BUILDING].mean() for frame in frames]) < 0).all()
    assert (np.diff([frame.invalid.mean() for frame in frames[1:]]) > 0).all()
    assert all(np.array_equal(frame.labels, scene.labels) for frame in frames)


def test_its_stages_give_the_frame_that_it_gives_in_one_pass():
    scene, subject = street(1, SHAPE), night()
    parameters = sample(subject, scene)
    whole, invalid = subject.render(scene, parameters, 3), np.zeros(scene.shape, np.bool_)
    for stage in subject.stages:
        staged = subject.render_stage(stage, scene.followed(), parameters, 3)
        scene, invalid = scene.left_by(staged), invalid | staged.invalid
    assert np.abs(whole.image.astype(int) - staged.image).mean() < 1.5
    assert (whole.invalid != invalid).mean() < 0.02


def test_lamps_glow_in_fog_which_stays_dark():
    scene, subject, source = square(), night(*CALM), lamp("street", "led", 0, 5, 30)
    parameters, fog = with_lamps(subject, scene, source), effect("fog", "levels.visibility_m=60")
    clear, foggy = (
        light(chained(scene, parameters, subject)),
        light(chained(scene, parameters, subject, ("fog", fog))),
    )
    away = np.hypot(U - source.u, V - source.v)
    ring, far = (away > 18) & (away < 26), (away > 200) & (V < 100)
    assert foggy[ring].mean() > clear[ring].mean() + 0.04
    assert foggy[ring].mean() > 2 * foggy[far].mean()
    assert foggy[far].mean() < 0.06


def test_a_wet_road_draws_a_lamp_out_into_a_streak():
    scene, subject, source = square(), night(*CALM), lamp("tail", "red", -1, 0.9, 20)
    rain = effect("rain", "levels.cover_share=0", "levels.spray_count=0", "levels.mist_share=0")
    parameters = with_lamps(subject, scene, source)
    dry, wet = (linear(chained(scene, parameters, subject, *more).image) for more in ([], [("rain", rain)]))
    redness = (wet[..., 0] - wet[..., 2]) - (dry[..., 0] - dry[..., 2])
    rows, columns = np.nonzero((Z < 19) & (redness > 0.3 * redness[Z < 19].max()))
    assert redness[rows, columns].mean() > 0.03
    assert abs(columns.mean() - source.u) < 3
    assert rows.std() > 2 * columns.std()


def test_an_object_stands_in_the_same_lamplight():
    scene, subject, objects = street(0, SHAPE), night(*CLEAR, "beam_lux=0"), effect("objects")
    turn = Turn("elephant")
    link, shown = Link("objects", objects, objects.sample(scene, turn, Rng(0))), []
    for lamps in ([], [lamp("street", "sodium", 0, 6, 4)], [lamp("street", "led", 0, 6, 4)]):
        frame, owners = render_chain(
            scene, [Link("night", subject, with_lamps(subject, scene, *lamps)), link], 3
        )
        body = frame.owners == 1 + [owner.effect for owner in owners].index("objects")
        shown.append(linear(frame.image)[body].mean(axis=0))
    unlit, sodium, led = shown
    assert led[1] > 2 * unlit[1]
    assert_allclose((sodium - unlit) / (led - unlit), np.divide(TINTS["sodium"], TINTS["led"]), atol=0.1)


def test_open_water_mirrors_the_night_and_not_the_day():
    unlit = (*CLEAR, "levels.lit_window_share=0")
    poster, subject = upright(0, 45, 8, 5), night(*unlit)
    flood = effect("ground", "kinds=[flood]", "levels.cover_share=1")

    def contrast(scene, *more):
        """Of the water before the poster, over that beside it."""
        links = [Link("ground", flood, flood.sample(scene, Turn("flood"), Rng(0))), *more]
        shown, far = light(render_chain(scene, links, 3)[0]), (Z > 13) & (Z < 30)
        aside = abs(U - CAMERA.u0) / CAMERA.fx * 45
        return shown[far & (aside < 3)].mean() / shown[far & (aside > 5) & (aside < 8)].mean()

    scene = square((poster, classes.BUILDING, 255))
    dark = night(
        *CLEAR, "beam_lux=0", "levels.lit_window_share=0", "levels.street_lux=0", "levels.sky_lux=0.001"
    )
    source = lamp("wall", "green", 0, 3, 40)
    assert contrast(scene) > 1.5
    assert contrast(scene, Link("night", dark, with_lamps(dark, scene))) < 1.1
    assert contrast(scene, Link("night", subject, with_lamps(subject, scene, source))) > 1.5


def test_a_lit_room_is_not_flat():
    panes = [upright(x, 45, 1.4, 6.2, 4.2) for x in np.arange(-19, 18, 3.0)]
    scene = square(*((pane, classes.BUILDING, 40) for pane in panes))
    shown = light(lit_by(night(*CLEAR, "levels.lit_window_share=1"), scene))
    inner = [shown[ndimage.binary_erosion(pane, iterations=2)] for pane in panes]
    assert np.median([np.quantile(room, 0.9) / np.quantile(room, 0.1) for room in inner]) > 2.5


def test_snow_on_the_ground_stays_brighter_than_asphalt():
    scene, subject = street(0, SHAPE), night(*CLEAR)
    road, parameters = scene.labels == classes.ROAD, sample(subject, scene)
    snowy = np.where(road[..., None], np.uint8(200), scene.image)
    under_snow = scene.left_by(replace(Frame.clean(scene), image=snowy))
    bare_road, white = (
        light(subject.render(each, parameters, 3))[road].mean() for each in (scene, under_snow)
    )
    assert 2 * bare_road < white < 5 * bare_road


def test_without_labels_there_are_street_lamps_and_a_dark_sky_but_no_traffic():
    scene = square(car(0, 14))
    unlabelled = bare(scene.image)
    assert {each.kind for each in sample(night(), unlabelled).lamps} == {"street"}
    frame, sky = paint(night(), unlabelled), ndimage.binary_erosion(scene.labels == classes.SKY, iterations=3)
    assert np.median(frame.image[sky]) < 35 < np.median(frame.image[(Z < 20) & (abs(X) < 3)][:, :2])
    assert not frame.invalid[sky].any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (37, 5), (61, 97)])
def test_any_picture_and_labels_give_a_frame_that_repeats(shape):
    rng = np.random.RandomState(0)
    for labels in (rng.randint(0, 19, shape), *(np.full(shape, label) for label in (0, 2, 6, 10, 13, 255))):
        image = rng.randint(0, 256, (*shape, 3)).astype(np.uint8)
        scene = Scene(
            id="odd", image=image, labels=labels.astype(np.uint8), camera=DEFAULT_CAMERA.scaled_to(shape)
        )
        assert_array_equal(paint(night(), scene).image, paint(night(), replace(scene)).image)


def test_a_key_that_would_do_nothing_is_refused():
    with pytest.raises(InputError, match="speed_m_per_s does nothing without"):
        night("levels.exposure_ms=0", "speed_m_per_s=5")


@pytest.mark.slow
def test_level_3_is_as_bright_as_real_streets_at_night_class_by_class(shared):
    def medians(frames):
        greys = [(image @ (0.299, 0.587, 0.114), labels) for image, labels in frames]
        return [
            np.median([np.median(grey[labels == label]) for grey, labels in greys if (labels == label).any()])
            for label in (classes.ROAD, classes.SIDEWALK, classes.BUILDING, classes.VEGETATION, classes.SKY)
        ]

    folder = shared / "data/real/acdc/night"
    real = [
        (np.asarray(Image.open(path).convert("RGB")), np.asarray(Image.open(folder / "labels" / path.name)))
        for path in sorted((folder / "images").iterdir())
    ]
    sources = find_scenes([shared / "data/cityscapes", shared / "data/cityscapes_more"], split=None)
    scenes = (files.read() for files in sources.values())
    ours = [(paint(night(), scene).image[::4, ::4], scene.labels[::4, ::4]) for scene in scenes]
    assert_allclose(medians(ours), medians(real), atol=12)
