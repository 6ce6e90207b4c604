"""Timing a whole command, and the two plain OpenCV loops that serve as yardsticks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

COMMAND = [sys.executable, "-c", "from corruptions.commands import main; main()"]
_YARDSTICK_FILES = 160  # A longer loop is timed on this many, and scaled.


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float  # Of the largest process.

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mb:.0f} MB"


def _peak_kb(pid: int) -> int:
    """The highest peak of a process and its children. `ru_maxrss` would count what they inherit from here."""
    with suppress(OSError, IndexError):  # It has just ended.
        own = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return max([own, *(_peak_kb(int(child)) for child in children.split())])
    return 0


def run(*arguments: object, cold: bool = False) -> Cost:
    """The whole of `corruptions ARGUMENTS`, start included. If `cold`, nothing is compiled or cached yet."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as messages:
        settings = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        start, peak = time.perf_counter(), 0
        command = [*COMMAND, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=messages, stderr=messages, env=settings)
        while process.poll() is None:
            peak = max(peak, _peak_kb(process.pid))
            time.sleep(0.04)
        seconds = time.perf_counter() - start
        if process.returncode:
            messages.seek(0)
            raise SystemExit(f"{arguments} ended with {process.returncode}:\n{messages.read().decode()}")
    return Cost(seconds, peak / 1024)


def copy_loop(images: Sequence[Path], frames: int) -> float:
    """The seconds in which OpenCV, on one thread, reads so many of these images and writes them again."""
    cv2.setNumThreads(1)
    timed = (list(images) * _YARDSTICK_FILES)[: _YARDSTICK_FILES // 4]
    start = time.perf_counter()
    for image in timed:
        cv2.imwrite("copy.png", cv2.imread(str(image)))
    return (time.perf_counter() - start) * frames / len(timed)


def read_loop(folder: Path) -> float:
    """The seconds in which OpenCV, on one thread, reads every PNG in a folder."""
    cv2.setNumThreads(1)
    paths = sorted(folder.rglob("*.png"))
    timed = paths[:: len(paths) // _YARDSTICK_FILES | 1]  # An odd step takes each kind of file alike.
    start = time.perf_counter()
    for path in timed:
        cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return (time.perf_counter() - start) * len(paths) / len(timed)
