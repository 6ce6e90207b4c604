import io
import tarfile
from collections import Counter
from itertools import islice
from types import SimpleNamespace

import pytest
from PIL import Image

from corruptions.core.errors import InputError
from corruptions.generation.job import Job
from corruptions.generation.plan import plan_subset, ranked_scenes
from corruptions.generation.selection import Filter
from tests.streets import scene_name, write_source


def planned(count, accepts, naming="object", variants=("box", "lion"), homes=None):
    effect = SimpleNamespace(
        naming=naming,
        variants=lambda: variants,
        home=lambda turn: (homes or {}).get((turn.variant, turn.number)),
    )
    frames = plan_subset("s", [effect], list(accepts), lambda scene, _: frozenset(accepts[scene].split()))
    return [(frame.stem, frame.scene, frame.repeat) for frame in islice(frames, count)]


def test_a_scene_that_cannot_take_a_class_yields_and_stays_first_in_line():
    assert planned(5, {"a": "lion", "b": "", "c": "box lion", "d": "box lion"}) == [
        ("box/0", "c", 0),
        ("lion/0", "a", 0),
        ("box/1", "d", 0),
        ("lion/1", "a", 1),
        ("box/2", "c", 1),
    ]


def test_a_class_that_fits_nowhere_is_passed_over():
    assert [stem for stem, _, _ in planned(3, {"a": "box"})] == ["box/0", "box/1", "box/2"]
    assert planned(3, {"a": ""}) == planned(3, {"a": "box"}, variants=()) == []


def test_frames_named_after_scenes_never_repeat_one():
    assert planned(9, {"a": "box lion", "b": "", "c": "box"}, "scene") == [("a", "a", 0), ("c", "c", 0)]


def test_an_asset_goes_to_the_scene_that_it_was_made_for():
    accepts, homes = dict.fromkeys("abc", "box lion"), {("box", 0): "c", ("lion", 0): "elsewhere"}
    assert [scene for _, scene, _ in planned(3, accepts, homes=homes)] == ["c", "a", "b"]


def test_rank_follows_the_seed_and_ignores_other_scenes():
    scenes = [f"scene{number}" for number in range(50)]
    order = ranked_scenes(scenes, 0, "s")
    assert ranked_scenes(scenes[::-2], 0, "s") == [scene for scene in order if scene in scenes[::-2]]
    assert sorted(order) == sorted(scenes) != order != ranked_scenes(scenes, 1, "s")


def test_a_limit_leaves_whole_subsets_the_same_scenes(tmp_path):
    source = write_source(tmp_path, 8, (32, 64))
    frames = [
        f for name in ("adverse", "synrain") for f in Job(name, source).plan(Filter(limit=2), workers=1)
    ]
    assert sorted(Counter(frame.scene for frame in frames).values()) == [6, 6]


def test_500_scenes_plan_the_official_counts_even_if_some_have_no_road(tmp_path):
    source = write_source(tmp_path, 500, (64, 128))
    roadless = sorted(source.rglob("*labelIds.png"))[::10]
    for path in roadless:
        Image.new("L", (128, 64), 11).save(path)
    job = Job("bravo", source)
    plan = job.plan()
    counts = Counter(frame.subset for frame in plan)
    assert counts == {"synrain": 500, "synflare": 308, "synobjs": 656, "outofcontext": 329}
    assert len({frame.key for frame in plan}) == 1793
    on_ground = {
        frame.scene.partition("/")[2] for frame in plan if frame.subset in ("synobjs", "outofcontext")
    }
    assert not on_ground & {path.name.removesuffix("_gtFine_labelIds.png") for path in roadless}
    per_class = Counter(frame.stem.partition("/")[0] for frame in plan if frame.subset == "synobjs")
    assert len(per_class) == 26
    assert max(per_class.values()) - min(per_class.values()) <= 1
    # A filter picks from the same plan, though it reads fewer scenes.
    assert Job("bravo", source).plan(Filter(["SynObjs"], 7)) == [f for f in plan if f.subset == "synobjs"][:7]
    without = job.plan(Filter(limit=2, exclude=[plan[0].key]))
    assert without == [frame for frame in plan[1:] if frame.position < 2]


def test_a_list_of_scenes_is_a_source_of_just_those(source, tmp_path):
    listed = Job("bravo", source, frames=[scene_name(1), f"x/{scene_name(0)}_leftImg8bit.png"])
    alone = Job("bravo", write_source(tmp_path, 2))
    assert (listed.plan(), listed.header()) == (alone.plan(), alone.header())
    with pytest.raises(InputError, match=scene_name(7)):
        Job("bravo", source, frames=[scene_name(1), scene_name(7)])


def test_a_sampling_archive_gives_each_subset_its_scenes(source, tmp_path):
    lists = {"synrain": [0, 1, 2], "synflare": [2], "outofcontext": [0, 1, 2]}
    names = [
        f"bravo_{s}/testville/{scene_name(n)}_leftImg8bit" for s, numbers in lists.items() for n in numbers
    ]
    names += ["bravo_synobjs/polar bear/4", "bravo_ACDC/fog/test/GOPR0475/GOPR0475_frame_000247_rgb_anon"]
    with tarfile.open(tmp_path / "bravo_SAMPLING.tar", "w") as archive:
        for name in names:
            archive.addfile(tarfile.TarInfo(f"{name}_samples.bin"), io.BytesIO())
    plan = Job("bravo", source, frames=tmp_path / "bravo_SAMPLING.tar").plan()
    assert {s: sorted(int(f.scene[-6:]) for f in plan if f.subset == s) for s in lists} == lists
    assert sum(frame.subset == "synobjs" for frame in plan) == 4
