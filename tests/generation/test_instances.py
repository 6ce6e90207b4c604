"""Effects that are stated in metres read instances where a scene has them, and the manifest says so."""

import json

from tests.streets import write_source


def generated(cli, recipe, source, out):
    cli("generate", recipe, "--source", source, "--out", out, "--workers", 1)
    rows = json.loads((out / "manifest.json").read_text())["frames"]
    return ["instanceIds" in row["inputs"] for row in sorted(rows, key=lambda row: row["scene"])]


def test_each_row_says_whether_instances_were_read_and_a_replay_follows_it(cli, tmp_path):
    whole, uneven = (write_source(tmp_path / name, 2, calibrated=True) for name in ("whole", "uneven"))
    next(uneven.rglob("*000001_gtFine_instanceIds.png")).unlink()
    assert generated(cli, "fog", uneven, tmp_path / "fog") == [True, False]
    assert generated(cli, tmp_path / "fog/manifest.json", whole, tmp_path / "again") == [True, False]
    assert generated(cli, "lensrain", whole, tmp_path / "lensrain") == [False, False]
