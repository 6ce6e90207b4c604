import io
import pickle
import shutil
import tarfile
import unicodedata
import zipfile

import pytest

from corruptions.core.errors import InputError
from corruptions.formats.trees import list_tree

FILES = {"polar bear/0_pred.png": b"one" * 400, "münster [1]/*.PNG": b"two"}
LITTER = ["__MACOSX/x.png", "polar bear/._0_pred.png", ".DS_Store", "polar bear/Thumbs.db"]


@pytest.fixture
def folder(tmp_path):
    for name, content in (FILES | dict.fromkeys(LITTER, b"")).items():
        path = tmp_path / "tree" / unicodedata.normalize("NFD", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / "tree"


def packed(folder, kind):
    return folder.parent / shutil.make_archive(str(folder), kind, folder)


def contents(path):
    return {member.name: pickle.loads(pickle.dumps(member)).read() for member in list_tree(path)}


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar"])
def test_every_container_gives_the_same_files(folder, kind):
    assert contents(packed(folder, kind) if kind else folder) == FILES


def test_links_are_followed_but_not_in_circles(folder, tmp_path):
    (folder / "polar bear").rename(tmp_path / "elsewhere")
    (folder / "polar bear").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(folder)
    assert contents(folder) == FILES


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("kept", [0, 0.3])
def test_a_cut_archive_is_refused(folder, kind, kept):
    archive = packed(folder, kind)
    content = archive.read_bytes()
    archive.write_bytes(content[: int(len(content) * kept) // 512 * 512 or int(len(content) * kept)])
    with pytest.raises(InputError, match=f"{archive.name} is truncated"):
        contents(archive)


def test_a_member_past_the_limit_is_refused_unread(tmp_path):
    huge = tarfile.TarInfo("huge.png")
    huge.size = 2**30 + 1
    (tmp_path / "a.tar").write_bytes(huge.tobuf())
    with pytest.raises(InputError, match=r"huge\.png is larger than the limit"):
        list_tree(tmp_path / "a.tar")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("huge.png", b"x")
        archive.filelist[0].file_size = huge.size
    (tmp_path / "a.zip").write_bytes(buffer.getvalue())
    with pytest.raises(InputError, match=r"huge\.png is larger than the limit"):
        contents(tmp_path / "a.zip")


def test_what_is_no_tree_is_named(tmp_path):
    with pytest.raises(InputError, match="absent cannot be read"):
        list_tree(tmp_path / "absent")
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="neither a folder nor"):
        list_tree(tmp_path / "notes.txt")
