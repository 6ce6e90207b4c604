"""The published manifests: that this machine plans, samples and renders exactly what they say."""

import json
from pathlib import Path

import jsonschema
import pytest

from corruptions.formats.manifest import Manifest

MANIFESTS = Path(__file__).parents[1] / "manifests"
REFERENCES = ("demo.json", "frankfurt.json")
ADVICE = "If the pixels were meant to change, raise the effect's version and see manifests/README.md."


def lines(path):
    return path.read_text().splitlines()


def test_the_demo_gives_its_manifest_and_can_be_replayed(cli, tmp_path):
    demo = tmp_path / "demo"
    outcome = cli("demo", demo)
    assert outcome.status == 0
    assert lines(demo / "dataset/manifest.json") == lines(MANIFESTS / "demo.json"), ADVICE
    assert "match the manifest" in outcome.out and "BRAVO index" in outcome.out
    for name in ("preview.png", "report.html"):
        assert str(demo / name) in outcome.out and (demo / name).stat().st_size > 100_000
    replay = ("generate", MANIFESTS / "demo.json", "--source", demo / "streets", "--workers", 1)
    assert cli(*replay, "--out", tmp_path / "again").status == 0


def test_the_demo_leaves_a_used_folder_alone(cli, tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    assert cli("demo", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_real_frames_give_their_manifest_and_can_be_replayed(cli, shared, tmp_path):
    source = ("--source", shared / "data/cityscapes", "--workers", 1)
    frames = ("--frames", MANIFESTS / "frankfurt.txt")
    assert cli("generate", "bravo", *source, *frames, "--out", tmp_path / "a").status == 0
    assert lines(tmp_path / "a/manifest.json") == lines(MANIFESTS / "frankfurt.json"), ADVICE
    assert cli("generate", MANIFESTS / "frankfurt.json", *source, "--out", tmp_path / "b").status == 0


def field_names(schema):
    records = {"Manifest": schema, **schema["$defs"]}
    return {name: set(record["properties"]) for name, record in records.items()}


@pytest.mark.parametrize("name", REFERENCES)
def test_the_schema_describes_manifests(name):
    schema = json.loads((MANIFESTS / "manifest.schema.json").read_text())
    assert field_names(schema) == field_names(Manifest.model_json_schema())
    manifest = json.loads((MANIFESTS / name).read_text())
    jsonschema.validate(manifest, schema)
    manifest["frames"][0]["digests"]["image"] = "short"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(manifest, schema)
