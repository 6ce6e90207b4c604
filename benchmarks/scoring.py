"""Speed and memory of `evaluate`, against the read loop, which is timed in the same run.

    python benchmarks/scoring.py [--frames 200] [--many 2000] [--workers 2] [--repeats 3]

The read loop is `cv2.imread` of each frame's four PNGs, on one thread. Eight 2048x1024 frames are drawn, and
the rest are links to them. Run it on an idle Linux machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from corruptions.formats.bravo import OFFICIAL_SUBSETS

COMMAND = [sys.executable, "-c", "from corruptions.commands import main; main()"]
SUBSETS = [OFFICIAL_SUBSETS[name] for name in ("synrain", "synobjs", "synflare", "outofcontext")]
SIZE = (2048, 1024)
DRAWN_FRAMES = 8


def smooth_noise(rng: np.random.Generator, cell_px: int, size: tuple[int, int]) -> np.ndarray:
    coarse = rng.standard_normal((SIZE[1] // cell_px, SIZE[0] // cell_px), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def draw_frame(seed: int) -> dict[str, np.ndarray]:
    """Maps like a network's: logits at a quarter of the size, enlarged, with soft edges between regions."""
    rng, quarter = np.random.default_rng(seed), (SIZE[0] // 4, SIZE[1] // 4)
    fields = [
        smooth_noise(rng, 256, quarter) + 0.2 * smooth_noise(rng, 32, quarter) - c / 8 for c in range(19)
    ]
    logits = np.array([cv2.resize(10 * field + smooth_noise(rng, 16, quarter), SIZE) for field in fields])
    labels = np.array([cv2.resize(field, SIZE) for field in fields]).argmax(axis=0).astype(np.uint8)
    labels[-100:] = 255
    confidence = 1 / np.exp(logits - logits.max(axis=0)).sum(axis=0)
    return {
        "labels": labels,
        "mask": (smooth_noise(rng, 128, SIZE) > 1).astype(np.uint8),
        "prediction": logits.argmax(axis=0).astype(np.uint8),
        "confidence": np.rint(confidence * 65535).astype(np.uint16),
    }


def draw_frames(folder: Path) -> None:
    for seed in range(DRAWN_FRAMES):
        for role, values in draw_frame(seed).items():
            cv2.imwrite(str(folder / f"{seed}_{role}.png"), values)


def link_frames(drawn: Path, count: int) -> Path:
    """A folder with `truth/` and `submission/`, whose frames go round the four generated subsets."""
    folder = drawn / str(count)
    for number in range(count):
        subset = SUBSETS[number % len(SUBSETS)]
        for role in ("labels", "mask", "prediction", "confidence"):
            tree = "truth" if role in ("labels", "mask") else "submission"
            path = folder / tree / f"{subset.prefix}city/{number // 4}{getattr(subset.naming, role)}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(drawn / f"{number % DRAWN_FRAMES}_{role}.png")
    return folder


def read_loop(folder: Path) -> tuple[float, float]:
    """Seconds, and seconds of CPU."""
    cv2.setNumThreads(1)
    paths = sorted(folder.rglob("*.png"))
    start, cpu_start = time.perf_counter(), time.process_time()
    for path in paths:
        cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return time.perf_counter() - start, time.process_time() - cpu_start


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), peak {self.peak_mb:.0f} MB"


def evaluate(folder: Path, workers: int, *options: object) -> Cost:
    """The whole command, start included. Its workers are threads, so there is one process."""
    arguments = [
        "evaluate",
        folder / "submission",
        "--truth",
        folder / "truth",
        "--workers",
        workers,
        *options,
    ]
    start, peak_kb = time.perf_counter(), 0
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    # `ru_maxrss` would count this process's own peak too, which a child inherits.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        fields = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak_kb = int(fields[0]) if fields else peak_kb
        time.sleep(0.02)
    if ended[1]:
        raise SystemExit(process.communicate()[1].decode())
    return Cost(time.perf_counter() - start, ended[2].ru_utime + ended[2].ru_stime, peak_kb / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=200, help="how many to time against the read loop")
    parser.add_argument("--many", type=int, default=2000, help="how many to measure memory at; 0 skips it")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run of each is reported")
    arguments = parser.parse_args()
    workers = arguments.workers
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        draw_frames(scratch)
        evaluate(link_frames(scratch, 1), workers, "--no-intervals")  # Compiles the kernel.
        folder = link_frames(scratch, arguments.frames)
        runs = [
            (read_loop(folder), evaluate(folder, workers, "--no-intervals")) for _ in range(arguments.repeats)
        ]
        (loop, loop_cpu), plain = map(min, zip(*runs, strict=True))
        print(f"read loop, {arguments.frames} frames: {loop:.1f} s ({loop_cpu:.1f} s of CPU)")
        print(f"evaluate --no-intervals: {plain}; {plain.seconds / loop:.2f} read loops (target 0.65)")
        everything = ("--report", scratch / "report.html")
        print(f"with intervals and a report: {evaluate(folder, workers, *everything)}")
        if arguments.many:
            cost = evaluate(link_frames(scratch, arguments.many), workers, *everything)
            print(f"{arguments.many} frames, with intervals and a report: {cost} (target 500 MB)")


if __name__ == "__main__":
    main()
