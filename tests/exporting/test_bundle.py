"""Handing a dataset over: one file with its manifest and the user's assets, and replays without it."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from corruptions import AssetLibrary, generate, load_recipe, replay
from corruptions.assets.library import Pictures
from tests.banks.things import cut_out, save
from tests.folders import snapshot
from tests.streets import write_source

CREDIT = {"height_m": 0.9, "source": "=zoo/lion.jpg", "licence": "CC BY 4.0"}
SECRET = "Taken at home"


def write_index(bank, **changes):
    objects = {"lion/1.png": CREDIT | changes}
    (bank / "bank.json").write_text(json.dumps({"format_version": 1, "objects": objects}))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """`source`, a `bank`, `textures`, and a `sweep` of two levels that uses one picture of each."""
    root = tmp_path_factory.mktemp("maker")
    save(root / "bank/lion/1.png", cut_out())
    save(root / "bank/tiger/unused.png", cut_out(colour=(200, 100, 0)))
    write_index(root / "bank")
    exif = Image.Exif()
    exif[270] = SECRET
    save(
        root / "textures/sand é.jpg",
        np.random.RandomState(0).randint(0, 255, (64, 64, 3), np.uint8),
        exif=exif,
    )
    (root / "textures/LICENSE.txt").write_text("CC0")
    (root / "textures/COPYRIGHT").write_text("Its makers")
    recipe = load_recipe(
        "bravo", ["subsets.synrain=null", "subsets.synflare=null", "effects.objects.classes=[lion]"]
    )
    library = AssetLibrary(objects=root / "bank", textures=root / "textures")
    generate(
        recipe, write_source(root / "source", 1), root / "sweep", sweep=[2, 3], library=library, workers=1
    )
    return root


@pytest.fixture
def pack(cli, made, tmp_path):
    def run(dataset="sweep/severity-3", *options, assets=("--objects", "bank", "--textures", "textures")):
        given = [word if word.startswith("--") else made / word for word in assets]
        return cli(
            "export", made / dataset, "--format", "bundle", "--out", tmp_path / "it.zip", *given, *options
        )

    return run


@pytest.fixture
def rebuild(cli, made, tmp_path):
    def run(what=tmp_path / "it.zip", *options):
        return cli(
            "generate", what, "--source", made / "source", "--out", tmp_path / "out", "--workers", 1, *options
        )

    return run


def test_a_bundle_rebuilds_a_sweep_and_holds_no_more_than_it_needs(made, pack, rebuild, tmp_path):
    assert pack("sweep").status == rebuild().status == 0
    assert snapshot(tmp_path / "out") == snapshot(made / "sweep")
    with zipfile.ZipFile(tmp_path / "it.zip") as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist()}
    assert set(files) == {
        *("bundle.json", "README.txt", "licences.csv", "licences/textures-1/LICENSE.txt"),
        "licences/textures-1/COPYRIGHT",
        *("severity-2/manifest.json", "severity-3/manifest.json"),
        *("objects/bank.json", "objects/lion/1.png", "textures/sand é.jpg"),
    }
    assert b"objects/lion/1.png,'=zoo/lion.jpg,CC BY 4.0" in files["licences.csv"]
    assert SECRET.encode() in (made / "textures/sand é.jpg").read_bytes()
    assert not any(SECRET.encode() in content for content in files.values())
    lion = np.array(Image.open(io.BytesIO(files["objects/lion/1.png"])))
    assert not lion[lion[..., 3] == 0].any()  # The original has the lawn there.


def test_a_part_of_a_bare_manifest_needs_only_its_own_assets(made, pack, tmp_path):
    assert (
        pack("sweep/severity-3/manifest.json", "--subsets", "SynObjs", assets=("--objects", "bank")).status
        == 0
    )
    summary = replay(
        (tmp_path / "it.zip").rename(tmp_path / "any name"), made / "source", tmp_path / "out", workers=1
    )
    assert list(summary.subsets) == ["synobjs"]
    assert snapshot(tmp_path / "out/images/bravo_synobjs") == snapshot(
        made / "sweep/severity-3/images/bravo_synobjs"
    )


def test_missing_assets_are_refused_with_their_origin(made, pack, rebuild, tmp_path):
    for outcome in (pack(assets=()), rebuild(made / "sweep/severity-3/manifest.json")):
        assert outcome.status == 2
        assert "'lion/1.png', for --objects (from =zoo/lion.jpg; licence: CC BY 4.0)" in outcome.err
        assert "'sand é.jpg', for --textures (its origin was not recorded)" in outcome.err
    assert not list(tmp_path.iterdir())


def test_assets_count_by_their_pixels_and_not_by_their_licence(made, pack, rebuild, tmp_path):
    bank = shutil.copytree(made / "bank", tmp_path / "bank")
    write_index(bank, licence="Creative Commons Attribution", source="elsewhere")
    assets = ("--objects", str(bank), "--textures", str(made / "textures"))
    assert rebuild(made / "sweep/severity-3/manifest.json", *assets).status == 0
    assert snapshot(tmp_path / "out") == snapshot(made / "sweep/severity-3")
    save(bank / "lion/1.png", cut_out(colour=(1, 2, 3)))
    assert "give those:\n  - the cut-out 'lion/1.png'" in pack(assets=assets).err


def test_a_bundle_is_not_taken_for_a_dataset(cli, pack, tmp_path):
    assert pack().status == 0
    for command in (["verify"], ["audit"], ["evaluate", tmp_path, "--truth"]):
        assert "is a bundle, which holds no frames" in cli(*command, tmp_path / "it.zip").err


def test_a_bundle_replaces_nothing(pack, tmp_path):
    (tmp_path / "it.zip").write_text("mine")
    assert (pack().status, (tmp_path / "it.zip").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("objects/../../../evil.png", "x", "not a plain relative path"),
        ("objects\\..\\evil.png", "x", "not a plain relative path"),
        ("./manifest.json", "{}", "occurs 2 times"),
        ("bundle.json", " " * (2 << 20), "over the limit"),
        (
            "bundle.json",
            '{"format": "bravo-corruptions-bundle", "format_version": 2, "release": "9"}',
            "9 or later",
        ),
        ("bundle.json", "[]", "is no bundle"),
        ("manifest.json", "{", "not valid JSON"),
    ],
    ids=range(7),
)
def test_an_unsound_bundle_is_refused_before_anything_is_written(
    pack, rebuild, tmp_path, name, content, said
):
    assert pack().status == 0
    with zipfile.ZipFile(tmp_path / "it.zip") as sound, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for member, data in ({own: sound.read(own) for own in sound.namelist()} | {name: content}).items():
            bad.writestr(member, data, zipfile.ZIP_DEFLATED)
    outcome = rebuild(tmp_path / "bad.zip")
    assert (outcome.status, said in outcome.err) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.zip", "it.zip"]


def test_a_cut_bundle_and_further_assets_are_refused(made, pack, rebuild, tmp_path):
    assert pack().status == 0
    assert "brings its own assets" in rebuild(tmp_path / "it.zip", "--objects", made / "bank").err
    (tmp_path / "cut.zip").write_bytes((tmp_path / "it.zip").read_bytes()[:-100])
    assert "truncated or damaged" in rebuild(tmp_path / "cut.zip").err


def test_two_folders_may_repeat_a_name_as_flare7ks_do(tmp_path):
    for shade, folder in enumerate(("Compound_Flare", "Reflective_Flare")):
        save(tmp_path / folder / "000000.png", np.full((8, 8, 3), shade, np.uint8))
    apart, whole = (
        Pictures("flare", "--flares", tmp_path.iterdir()),
        Pictures("flare", "--flares", [tmp_path]),
    )
    assert apart.names == whole.names == ("Compound_Flare/000000.png", "Reflective_Flare/000000.png")
    assert apart.read("Reflective_Flare/000000.png")[0, 0, 0] == 1
