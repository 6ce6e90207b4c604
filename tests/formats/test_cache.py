"""Costly results on disk: a stale or damaged file is never believed."""

import numpy as np
import pytest

from corruptions.formats import cache


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Ask for a result, and learn whether it had to be built."""
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "kept")

    def ask():
        calls = []
        result = cache.built_once("squares", lambda: calls.append(1) or np.arange(999) ** 2, __name__)
        assert result[-1] == 998**2 and result.flags.writeable
        return bool(calls)

    return ask


def test_it_is_built_once_and_again_after_an_upgrade(builds, monkeypatch):
    assert [builds(), builds()] == [True, False]
    monkeypatch.setattr(cache, "source_checksum", lambda file: "upgraded")
    assert [builds(), builds()] == [True, False]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:500] + b"!" + data[501:]]
)
def test_a_damaged_file_is_built_again(builds, tmp_path, damage):
    builds()
    [path] = (tmp_path / "kept").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [builds(), builds()] == [True, False]


def test_a_place_that_cannot_be_written_costs_only_time(builds, tmp_path):
    (tmp_path / "kept").touch()
    assert [builds(), builds()] == [True, True]
