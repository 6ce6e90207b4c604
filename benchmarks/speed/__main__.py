"""Speed and memory of every command and of the library's calls, cold and warm, on few frames and on many.

    python benchmarks/speed --source CITYSCAPES [--beside CHECKOUT] [--peer PYTHON] [PART ...]

A source with too few scenes is repeated under new names. `--beside` times the calls of another release too.
`--peer` is the interpreter of a separate environment with AlbumentationsX, which is AGPL and no dependency.
Run it on an idle Linux machine.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import cycle
from pathlib import Path

from drawn import draw_frames, link_frames
from measuring import copy_loop, read_loop, run
from slow_model import MODEL_S

from corruptions.formats.manifest import read_manifest
from corruptions.formats.sources import find_scenes

HERE = Path(__file__).resolve().parent
_OLDER_CALLS = ("RandomCorruption", "render-syn", "render-o", "render-lensrain", "render-fog")
PEER = """
import statistics, sys, time
import albumentations, cv2
cv2.setNumThreads(1)
images = [cv2.imread(path)[..., ::-1].copy() for path in sys.argv[1:]]
for name in ("Spatter", "LensFlare"):
    transform, times = getattr(albumentations, name)(p=1), []
    for image in images * 3:
        start = time.process_time()
        transform(image=image)
        times.append(time.process_time() - start)
    print(f"AlbumentationsX {albumentations.__version__} {name}: {1000 * statistics.median(times):.0f} ms")
"""
PEER_SETTINGS = {"ALBUMENTATIONS_NO_TELEMETRY": "1", "ALBUMENTATIONS_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


def repeated_source(source: Path, count: int) -> Path:
    """`count` scenes, as links to the images and label maps of an unpacked source."""
    folder = Path(f"source-{count}").absolute()
    if folder.exists():
        return folder
    folder.mkdir()
    for number, files in zip(range(count), cycle(find_scenes([source], split=None).values())):
        for ending, kind in {"leftImg8bit": "image", "gtFine_labelIds": "labelIds"}.items():
            link = folder / f"city_000000_{number:06d}_{ending}.png"
            link.symlink_to(files.members[kind].path.absolute())
    return folder


def copies(source: Path, frames: int) -> float:
    return copy_loop(sorted(source.glob("*leftImg8bit.png")), frames)


def generating(arguments: argparse.Namespace) -> Iterator[str]:
    run("generate", "bravo", "--source", repeated_source(arguments.source, 40), "--out", "warm-up")
    for scenes in (100, 1000):
        source = repeated_source(arguments.source, scenes)
        cost = run("generate", "bravo", "--source", source, "--out", "bravo")
        frames = len(read_manifest(Path("bravo")).frames)
        shutil.rmtree("bravo")
        loops = cost.seconds / copies(source, frames)
        yield f"generate bravo, {frames} frames: {cost}; {loops:.2f} copy loops"
    source = repeated_source(arguments.source, 40)
    cost = run("generate", "bravo", "--source", source, "--limit", 1, "--out", "cold", cold=True)
    yield f"generate bravo --limit 1, cold: {cost}; {cost.seconds / copies(source, 1):.0f} loops of one frame"
    frames = len(read_manifest(Path("warm-up")).frames)
    run("audit", "warm-up", "--source", source)
    cost = run("audit", "warm-up", "--source", source)
    yield f"audit --source, {frames} frames: {cost}; {cost.seconds / copies(source, frames):.2f} copy loops"


def scoring(arguments: argparse.Namespace) -> Iterator[str]:
    digests = draw_frames(Path.cwd())
    for command, answers, counts in (
        ("evaluate", "submission", (4, 200, 2000)),
        ("anomaly", "maps", (4, 80)),
    ):
        for count in counts:  # The first compiles the kernels.
            folder = link_frames(Path.cwd(), digests, count)
            cost = run(command, folder / answers, "--truth", folder / "dataset")
            if command == "anomaly" and count > 4:
                yield f"anomaly, {count // 4} float maps: {cost}"
            elif count > 4:
                yield f"evaluate, {count} frames: {cost}; {cost.seconds / read_loop(folder):.2f} read loops"


def around_a_model(arguments: argparse.Namespace) -> Iterator[str]:
    model = "--model", f"{HERE / 'slow_model.py'}:model"
    source = repeated_source(arguments.source, arguments.scenes)
    run("benchmark", "--source", source, *model, "--limit", 1)
    (counted := Path("calls")).write_bytes(b"")
    cost, pictures = run("benchmark", "--source", source, *model), counted.stat().st_size
    ratio = cost.seconds / (pictures * MODEL_S)
    yield f"benchmark, {pictures} pictures: {cost}; {ratio:.2f} times the model's time"


def _commands(source: Path, limit: int) -> dict[str, tuple[object, ...]]:
    """Each command that reads frames, on `limit` of synrain. Later ones read what earlier ones wrote."""
    frames, truth = ("--source", source, "--limit", limit), ("--truth", "data")
    model = "--model", f"{HERE / 'slow_model.py'}:instant"
    return {
        "generate": ("generate", "synrain", *frames, "--out", "data"),
        "verify": ("verify", "data"),
        "audit": ("audit", "data", "--source", source),
        "export": ("export", "data", "--format", "cityscapes", "--source", source, "--out", "exported"),
        "predict": ("predict", "data", *model, "--out", "predictions"),
        "evaluate": ("evaluate", "predictions", *truth, "--json", "a.json"),
        "sample": ("sample", "data", "samples.tar"),
        "encode": ("encode", "predictions", "encoded.tar", "--samples", "samples.tar"),
        "benchmark": ("benchmark", "--recipe", "synrain", *frames, *model, "--sweep", 3),
    }


def _each_command(commands: dict[str, tuple[object, ...]], *, cold: bool = False) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        for name, command in commands.items():
            yield f"{name}{', cold' if cold else ''}: {run(*command, cold=cold)}"


def one_frame(arguments: argparse.Namespace) -> Iterator[str]:
    source = repeated_source(arguments.source, 1)
    model = "--model", f"{HERE / 'slow_model.py'}:instant"
    commands = _commands(source, 1) | {
        "--help": ("--help",),
        "recipes": ("recipes", "bravo"),
        "preview": ("preview", "synrain", "--source", source, "--out", "sheet.png"),
        "evaluate --report": (
            "evaluate",
            "predictions",
            "--truth",
            "data",
            "--json",
            "b.json",
            "--report",
            "b.html",
        ),
        "compare": ("compare", "a.json", "b.json"),
        "objects list": ("objects", "list"),
        "benchmark --out": ("benchmark", "--recipe", "synrain", "--source", source, *model, "--out", "run"),
    }
    yield from _each_command(commands, cold=True)
    list(_each_command(commands))  # Compiles the kernels.
    yield from _each_command(commands)


def thousand_frames(arguments: argparse.Namespace) -> Iterator[str]:
    yield from _each_command(_commands(repeated_source(arguments.source, 1000), 1000))


def demo(arguments: argparse.Namespace) -> Iterator[str]:
    yield f"demo, cold: {run('demo', cold=True)}"


def calls(arguments: argparse.Namespace) -> Iterator[str]:
    source = repeated_source(arguments.source, 44)
    script = [sys.executable, HERE / "calls.py", source]
    yield subprocess.check_output(script, text=True)
    if arguments.beside:
        other = os.environ | {"PYTHONPATH": str(arguments.beside)}
        yield f"Beside it:\n{subprocess.check_output([*script, *_OLDER_CALLS], env=other, text=True)}"
    if arguments.peer:
        command = [arguments.peer, "-c", PEER, *sorted(source.glob("*leftImg8bit.png"))[:12]]
        yield subprocess.check_output(command, env=os.environ | PEER_SETTINGS, text=True)


PARTS = {
    part.__name__: part
    for part in (generating, scoring, around_a_model, calls, demo, one_frame, thousand_frames)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--source", type=os.path.abspath, required=True, help="unpacked Cityscapes")
    parser.add_argument("--scenes", type=int, default=24, help="for around_a_model")
    parser.add_argument("--beside", type=os.path.abspath, help="a checkout of another release")
    parser.add_argument("--peer", help="a Python that has AlbumentationsX")
    arguments = parser.parse_args()
    arguments.source = Path(arguments.source)
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            for line in PARTS[part](arguments):
                print(line, flush=True)


if __name__ == "__main__":
    main()
