"""The file guard and the locking folder guard."""

import errno
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from corruptions.core.errors import InputError
from corruptions.formats import guards
from corruptions.formats.guards import FolderGuard, guard_files
from tests.folders import snapshot


def test_only_an_empty_file_or_an_earlier_output_is_replaced(tmp_path):
    for name, text in {"empty": "", "ours": '{"format": "our-kind"}', "theirs": "notes"}.items():
        (tmp_path / name).write_text(text)
    guard_files([tmp_path / "empty", tmp_path / "ours", tmp_path / "new/file", None], marks=["our-kind"])
    bad = [tmp_path / name for name in ("theirs", "theirs/below", "input/file", "twice", "twice")]
    with pytest.raises(InputError) as refusal:
        guard_files([*bad, tmp_path], marks=["our-kind"], inputs=[tmp_path / "input"])
    for words in ("theirs exists", "theirs is a file", "only ever read", "two outputs", f"{tmp_path} exists"):
        assert words in str(refusal.value)
    with pytest.raises(InputError, match="ours exists"):
        guard_files([tmp_path / "ours"])


def test_a_folder_with_anything_but_litter_is_refused_untouched(tmp_path):
    (tmp_path / ".DS_Store").write_text("")
    with FolderGuard(tmp_path).locked():
        (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"), FolderGuard(tmp_path).locked():
        pass
    assert snapshot(tmp_path) == {".DS_Store": b"", "notes.txt": b"mine"}


@pytest.mark.parametrize(("first", "second"), [("", ""), ("", "a"), ("a", ""), ("a", "a")])
def test_a_second_writer_is_refused(tmp_path, first, second):
    guard = FolderGuard(tmp_path / "out")
    with (
        guard.locked(first),
        pytest.raises(InputError, match="Another process"),
        guard.locked(second, wait_s=0),
    ):
        pass
    assert not guard.path.exists()


def test_different_parts_share_a_folder_and_a_dead_lock_is_cleared(tmp_path):
    (tmp_path / ".running..0123").touch()
    guard = FolderGuard(tmp_path)
    with guard.locked("a"), guard.locked("b"):
        assert sorted(guard.other_writers()) == ["a", "b"]
    assert not any(tmp_path.iterdir())


def test_writers_that_wait_take_turns(tmp_path):
    count = tmp_path / "count"
    count.write_text("0")

    def add(_):
        with FolderGuard(tmp_path, foreign=lambda folder: ()).locked(wait_s=60):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert snapshot(tmp_path) == {"count": b"20"}


def test_a_staged_folder_appears_whole_or_not_at_all(tmp_path):
    guard = FolderGuard(tmp_path / "out")
    with pytest.raises(KeyError), guard.staged() as stage:
        (stage / "half").touch()
        raise KeyError
    assert not guard.path.exists()
    with guard.staged() as stage:
        (stage / "whole").write_text("1")
    assert snapshot(guard.path) == {"whole": b"1"}


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named_and_left_as_it_was(tmp_path, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(guards, "_OWN_LOCK_WITHIN_S", 0.1)
    for out in (tmp_path, tmp_path / "new/deeper"):
        with pytest.raises(InputError, match="has no file locks"), FolderGuard(out).locked():
            pass
        assert list(tmp_path.iterdir()) == []
