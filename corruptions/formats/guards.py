"""The two guards on outputs: no command replaces what is not its own, or writes among its inputs."""

import errno
import random
import shutil
import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.files import LOCK_PREFIX, PARTIAL_SUFFIX
from corruptions.formats.trees import is_litter

_STAGE_NAME = f".stage{PARTIAL_SUFFIX}"
_MARK_WITHIN_BYTES = 256
_OWN_LOCK_WITHIN_S = 10
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def _misplaced(out: Path, inputs: Iterable[Path]) -> list[str]:
    problems = [f"{parent} is a file, not a folder" for parent in out.parents if parent.is_file()]
    return problems + [
        f"{out} lies inside {path}, which is only ever read"
        for path in inputs
        if out.resolve().is_relative_to(Path(path).resolve())
    ]


def has_mark(path: Path, marks: Iterable[str]) -> bool:
    """Whether this is a file with one of `marks` near its top."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_MARK_WITHIN_BYTES)
    return any(mark.encode() in head for mark in marks)


def guard_files(
    paths: Iterable[Path | None],
    *,
    marks: Collection[str] = (),
    inputs: Sequence[Path] = (),
    replace: bool = False,
) -> None:
    """Refuse places that may not be written. Call it before the work, so that a bad path costs no time.

    A file is replaced only if it is empty, or if one of `marks` near its top shows it to be an earlier
    output of the same kind. `replace` says that the caller has recognised it as one in another way.
    """
    outputs = [Path(path) for path in paths if path is not None]
    named = Counter(path.resolve() for path in outputs)
    problems = [f"{path} is named for two outputs" for path, times in named.items() if times > 1]
    for path in outputs:
        problems += _misplaced(path, inputs)
        ours = path.is_file() and (replace or not path.stat().st_size or has_mark(path, marks))
        if path.exists() and not ours:
            problems.append(f"{path} exists" + (" and is no earlier output of this kind" if marks else ""))
    refuse_all("Choose another place for the output:", list(dict.fromkeys(problems)))


def entries(folder: Path) -> list[str]:
    """The names in a folder, without system litter, locks and half-written files."""
    return sorted(entry.name for entry in folder.iterdir() if not is_litter(entry.name))


def remove_partials(folder: Path) -> None:
    """Remove the half-written files that a killed run left. Only the holder of the lock may."""
    for path in folder.rglob(f".*{PARTIAL_SUFFIX}"):
        path.unlink()


@dataclass(frozen=True)
class FolderGuard:
    """An output folder, which must be new, empty or the command's own, and has one writer at a time.

    `foreign` lists what an existing folder holds that is not the command's own. It may also refuse.
    """

    path: Path
    inputs: Sequence[Path] = ()
    foreign: Callable[[Path], Iterable[str]] = entries

    def check(self) -> None:
        """Refuse a folder that may not be written, touching nothing."""
        problems = _misplaced(self.path, self.inputs)
        if self.path.exists() and not self.path.is_dir():
            problems.append(f"{self.path} is a file, not a folder")
        refuse_all("Choose another place for the output:", problems)
        if self.path.exists():
            self.refuse(self.foreign(self.path))

    def refuse(self, names: Iterable[str]) -> None:
        """Refuse the folder for holding these files, if there are any."""
        if names := sorted(names):
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            raise InputError(
                f"{self.path} holds files that are not this run's ({', '.join(names[:3])}{more}); "
                "move them, or give an empty or new folder"
            )

    @contextmanager
    def locked(self, part: str = "", *, wait_s: float = 1.0) -> Iterator[None]:
        """Check, make and lock the folder, and check it again. A new one that stays empty is removed.

        Writers of different `part`s, such as shards, may hold it together. A lock ends with its process.
        """
        self.check()
        new = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        try:
            lock = self._acquire(part, time.monotonic() + wait_s)
            try:
                self.check()
                yield
            finally:
                _release(lock)
        finally:
            with suppress(OSError):  # It is not empty.
                for folder in new:
                    folder.rmdir()

    @contextmanager
    def staged(self, last: str = "") -> Iterator[Path]:
        """Lock the folder and yield a hidden one, whose content moves up only if the block succeeds.

        The entry named `last` moves last, so that its presence shows the rest to be there.
        """
        with self.locked():
            stage = self.path / _STAGE_NAME
            shutil.rmtree(stage, ignore_errors=True)  # Left by a run that was killed.
            stage.mkdir()
            try:
                yield stage
                for entry in sorted(stage.iterdir(), key=lambda path: path.name == last):
                    entry.replace(self.path / entry.name)
            finally:
                shutil.rmtree(stage)

    def other_writers(self, own: Path | None = None) -> list[str]:
        """The parts that others are writing now, where '' is the whole folder. Dead locks are removed."""
        parts = []
        for path in set(self.path.glob(f"{LOCK_PREFIX}*")) - {own}:
            lock = FileLock(path)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                parts.append(path.name.removeprefix(LOCK_PREFIX).rpartition(".")[0])
            else:
                _release(lock)
        return parts

    def _acquire(self, part: str, deadline: float) -> FileLock:
        """Each writer locks a file of its own and then looks for rivals, so no lock file need stay behind."""
        while True:
            self.path.mkdir(parents=True, exist_ok=True)
            own = self.path / f"{LOCK_PREFIX}{part}.{uuid.uuid4().hex}"
            lock = _locked(own)
            rivals = [other for other in self.other_writers(own) if not part or other in ("", part)]
            if own.exists() and not rivals:  # A rival may have taken the file for dead before it was locked.
                return lock
            _release(lock)
            if time.monotonic() > deadline:
                raise InputError(
                    f"Another process is writing to {self.path}; let it finish, or stop it first"
                )
            time.sleep(random.SystemRandom().uniform(0.01, 0.1))  # Or two that start together meet again.


def _locked(path: Path) -> FileLock:
    """A lock on a new file, which a rival holds for a moment at most."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=_OWN_LOCK_WITHIN_S)
    except (OSError, NotImplementedError) as error:
        path.unlink(missing_ok=True)
        if isinstance(error, Timeout | NotImplementedError) or error.errno in _NO_LOCKS:
            raise InputError(
                f"The file system of {path.parent} has no file locks, which keep two runs from writing "
                "into one folder. Write to a local disk and copy the result, or mount it with locks "
                "(Lustre's option `flock`; NFS's lock service)"
            ) from error
        raise
    return lock


def _release(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):  # Gone already, or open in another process on Windows.
        Path(lock.lock_file).unlink()
