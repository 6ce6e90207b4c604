"""Effects from outside the package, with the manual's mud as the example."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pydantic import Field

from corruptions import CheckError, InputError, Job, load_plugin, load_recipe, register_effect
from corruptions.authoring import Effect, Frame, Levels, Record, Share, at, check_effect
from corruptions.effects import registry
from corruptions.formats.manifest import read_manifest
from corruptions.generation.recipe import recipe_from_data
from tests.folders import snapshot

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    """Each test starts as a new process does."""
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(registry, "_plugins", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mud", None)
    registry._installed.cache_clear()


@pytest.fixture
def mud(tmp_path):
    (tmp_path / "code").mkdir()
    return Path(shutil.copy(ROOT / "docs/examples/mud.py", tmp_path / "code"))


def install(mud):
    """Put beside the module what pip writes for a package with the manual's entry point."""
    (info := mud.parent / "mud-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mud\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[corruptions.effects]\nmud = mud:Mud\n")


class Settings(Record):
    width_share: Levels[Share] = Field((0, 0.25, 0.5), description="How far it is drawn.")
    shade: int = 0


class Nothing(Record):
    pass


class Curtain(Effect[Settings, Nothing]):
    name, version = "curtain", 1
    settings_type, parameters_type = Settings, Nothing

    def sample(self, scene, turn, rng):
        return Nothing()

    def render(self, scene, parameters, severity):
        mask = np.zeros(scene.shape, bool)
        mask[:, : int(at(self.settings.width_share, severity) * scene.shape[1])] = True
        image = np.where(mask[..., None], np.uint8(self.settings.shade), scene.image)
        return Frame(image=image, labels=scene.labels, invalid=mask)


def test_a_plugin_file_generates_replays_and_audits(run, cli, source, mud, tmp_path):
    out, plugin = tmp_path / "out", ("--plugin", mud)
    (tmp_path / "both.yaml").write_text("extends: mud\nsubsets: {storm: {effects: [rain, mud]}}")
    assert run(tmp_path / "both.yaml", out, "--limit", 1, *plugin).status == 0
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["recipe"]["effects"]["mud"]["cover_share"][3] == 0.2
    assert manifest["frames"][0]["invalid_share"] == pytest.approx(0.2, abs=0.03)
    assert "# The share under mud.\n" in cli("recipes", "mud", *plugin).out

    registry._registered.clear()
    refused = run(out / "manifest.json", tmp_path / "again")
    assert refused.status == 2 and "no effect 'mud'" in refused.err and "--plugin" in refused.err
    assert cli("verify", out, "--workers", 1).status == 0
    assert cli("audit", out, "--source", source, "--workers", 1).status == 0
    assert run(out / "manifest.json", tmp_path / "again", *plugin).status == 0
    assert snapshot(tmp_path / "again") == snapshot(out)


@pytest.mark.slow
def test_an_installed_effect_with_seven_levels_works_in_every_command(run, cli, source, mud, tmp_path):
    install(mud)
    sys.path.insert(0, str(mud.parent))
    registry._installed.cache_clear()
    (recipe := tmp_path / "deep.yaml").write_text(
        "extends: mud\nsubsets: {storm: {effects: [rain, mud]}}\n"
        "effects: {mud: {cover_share: [0, 0.04, 0.1, 0.2, 0.33, 0.5, 0.6, 0.7]}}"
    )
    sweep, scenes = tmp_path / "sweep", ("--source", source, "--workers", 1)
    model = ("--model", "tests.streets:colour_model")
    assert run(recipe, sweep, "--sweep", "0,5,7", "--limit", 1).status == 0
    assert run(recipe, tmp_path / "beyond", "--severity", 7.5).status == 2
    rows = [read_manifest(sweep / f"severity-{level}").frames for level in (5, 7)]
    assert [own[0].invalid_share for own in rows] == pytest.approx([0.5, 0.7], abs=0.04)
    assert rows[0][1].wetted_share == rows[1][1].wetted_share > 0  # Rain's lists hold their last values.
    for command in (
        ("verify", sweep, "--workers", 1),
        ("audit", sweep, *scenes),
        ("preview", recipe, *scenes, "--out", tmp_path / "sheet.png"),
        ("generate", sweep / "severity-7/manifest.json", *scenes, "--out", tmp_path / "again"),
        ("export", sweep / "severity-7", "--format", "cityscapes", *scenes, "--out", tmp_path / "exported"),
        ("predict", sweep, *model, "--out", tmp_path / "answers", "--workers", 1),
        (
            "evaluate",
            tmp_path / "answers",
            "--truth",
            sweep,
            "--workers",
            1,
            "--json",
            tmp_path / "files.json",
        ),
    ):
        outcome = cli(*command)
        assert outcome.status == 0, outcome
    assert snapshot(tmp_path / "again") == snapshot(sweep / "severity-7")
    outputs = ("--report", tmp_path / "report.html", "--json", tmp_path / "memory.json")
    assert cli("benchmark", "--recipe", recipe, *model, *scenes, "--limit", 1, *outputs).status == 0
    files, memory = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("files", "memory"))
    assert memory["severities"] == list(range(8))
    assert (
        memory["curves"]["storm_miou_valid"]["values"][7] == files["curves"]["storm_miou_valid"]["values"][2]
    )


def test_an_entry_point_is_loaded_only_when_a_recipe_names_it(source, mud):
    install(mud)
    sys.path.insert(0, str(mud.parent))
    registry._installed.cache_clear()
    load_recipe("bravo")
    assert "mud" in registry.effect_names() and "mud" not in sys.modules
    check_effect("mud", source, limit=1, workers=1)


def test_a_recipe_imports_nothing_by_itself(mud, monkeypatch):
    monkeypatch.chdir(mud.parent)
    (mud.parent / "dirty.yaml").write_text("subsets: {dirty: {effects: [mud]}}\neffects: {mud: {dryness: 1}}")
    with pytest.raises(InputError, match=r"names no effect 'mud'.*--plugin"):
        load_recipe("dirty.yaml")
    assert "mud" not in sys.modules


def test_frames_of_an_edited_plugin_are_not_mixed_with_older_ones(run, mud, tmp_path):
    assert run("mud", tmp_path / "out", "--limit", 1, "--plugin", mud).status == 0
    sys.modules["mud"].ABSORPTION *= 2
    resumed = run("mud", tmp_path / "out", "--plugin", mud)
    assert resumed.status == 2 and "the code of the effect mud" in resumed.err


def test_a_long_lived_worker_takes_up_an_edited_plugin(mud):
    load_plugin(mud)
    old = dict(registry._plugins), dict(registry._registered), sys.modules.pop("mud")
    mud.write_text(mud.read_text().replace('"mud", 1', '"mud", 22'))
    load_plugin(mud)
    sent = pickle.dumps(load_recipe("mud"))
    registry._plugins, registry._registered, sys.modules["mud"] = old
    pickle.loads(sent)
    assert registry.effect_class("mud").version == 22


@pytest.mark.slow
def test_workers_and_a_cluster_give_the_same_mud(run, source, mud, tmp_path):
    distributed = pytest.importorskip("distributed")
    assert run("mud", tmp_path / "here", "--plugin", mud).status == 0
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    sys.path.remove(str(mud.parent))  # The workers must find it for themselves.
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        assert run("mud", tmp_path / "dask", "--scheduler", cluster.scheduler_address).status == 0
    assert run("mud", tmp_path / "workers", "--workers", 2).status == 0
    install(mud)
    command = [sys.executable, ROOT / "cli.py", "generate", "mud", "--source", source, "--workers", "2"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, mud.parent)))}
    subprocess.run([*command, "--out", "installed"], cwd=tmp_path, env=environment, check=True)
    for other in ("dask", "workers", "installed"):
        assert snapshot(tmp_path / other) == snapshot(tmp_path / "here")


@pytest.mark.slow
def test_a_class_that_no_worker_can_import_travels_whole(source):
    class Local(Curtain):
        name = "local"

    check_effect(Local, source, workers=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "holds no subclass"),
        ("import not_installed_anywhere", "No module named 'not_installed_anywhere'"),
        ("from corruptions import Effect\nclass A(Effect): name = 'rain'", "(?s)built-in.*version.*`render`"),
    ],
)
def test_a_bad_plugin_is_refused(mud, text, message):
    mud.write_text(text)
    with pytest.raises(InputError, match=message):
        load_plugin(mud)


def test_two_effects_cannot_share_a_name():
    register_effect(Curtain)
    with pytest.raises(InputError, match="already called 'curtain'"):
        register_effect(type("Blind", (Curtain,), {}))


def test_declared_inputs_are_read_and_required(source, tmp_path):
    register_effect(type("Deep", (Curtain,), {"needs_inputs": ("disparity",)}))
    job = Job("curtain", source)
    assert job.read(job.plan()[0].scene).disparity is not None
    shutil.copytree(source, tmp_path / "plain", ignore=shutil.ignore_patterns("disparity"))
    with pytest.raises(InputError, match="disparity"):
        Job("curtain", tmp_path / "plain")


def test_a_mask_without_a_rule_is_not_judged_and_the_audit_says_so(run, cli, source, tmp_path):
    register_effect(Curtain)
    assert run("curtain", tmp_path / "out", "--limit", 1).status == 0
    audit = ("audit", tmp_path / "out", "--source", source, "--workers", 1, "--json", tmp_path / "audit.json")
    assert cli(*audit).status == 0
    assert "curtain does not say where its mask ends" in (tmp_path / "audit.json").read_text()


def test_a_changed_key_that_does_nothing_is_refused_but_a_stored_one_loads(source):
    register_effect(type("Open", (Curtain,), {"idle_keys": lambda self: {"shade": "a curtain"}}))
    changed = load_recipe("curtain", ["effects.curtain.shade=9"])
    with pytest.raises(InputError, match=r"--set .*: effects.curtain.shade does nothing without a curtain"):
        Job(changed.with_seed(1), source)
    Job(load_recipe("curtain", ["effects.curtain.shade=0"]), source)
    assert Job(recipe_from_data(changed.as_data(), "stored"), source).recipe.effects["curtain"].shade == 9


def test_a_stored_recipe_gains_new_keys():
    register_effect(Curtain)
    stored = load_recipe("curtain").as_data()
    stored["effects"]["curtain"] = {"width_share": [0, 1, 1]}
    assert recipe_from_data(stored, "stored").effects["curtain"] == Settings(width_share=(0, 1, 1))


def scribble(scene, frame, severity):
    scene.image.base[0, 0, 0] += 1
    return frame


@pytest.mark.parametrize(
    ("spoil", "breach"),
    [
        (
            lambda s, f, level: replace(f, image=f.image ^ np.uint8(np.random.rand(*f.image.shape) < 0.1)),
            "same",
        ),
        (lambda s, f, level: replace(f, image=f.image // 2), "clean at 0"),
        (lambda s, f, level: replace(f, invalid=f.invalid[:, ::-1]) if level == 2 else f, "nested levels"),
        (lambda s, f, level: Frame.clean(s), "is the clean frame"),
        (lambda s, f, level: replace(f, labels=f.labels | 32), "no train ids"),
        (scribble, "inputs untouched"),
    ],
)
def test_the_contract_s_check_finds_each_breach(source, spoil, breach):
    class Spoilt(Curtain):
        def render(self, scene, parameters, severity):
            return spoil(scene, super().render(scene, parameters, severity), severity)

    with pytest.raises(CheckError, match=breach):
        check_effect(Spoilt, source, limit=1, workers=1)


@pytest.mark.parametrize("name", registry.built_in_effects())
def test_built_in_effects_keep_the_contract(source, name):
    check_effect(name, source, limit=1, workers=1)


@pytest.mark.parametrize("wrong", [{"image": np.zeros((2, 2, 3))}, {"invalid": None}, {"labels": [0]}])
def test_a_wrong_frame_is_blamed_on_its_effect(run, tmp_path, monkeypatch, wrong):
    monkeypatch.setattr(Curtain, "render", lambda _, scene, *rest: replace(Frame.clean(scene), **wrong))
    register_effect(Curtain)
    said = run("curtain", tmp_path / "out").err
    assert "effect 'curtain' made a wrong frame of testville/" in said and "Mend these inputs" not in said
