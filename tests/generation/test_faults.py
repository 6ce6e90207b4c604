"""Real processes, stopped and starved. Afterwards the same command must give an undisturbed run's bytes."""

import json
import os
import random
import signal
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import pytest

from corruptions.core.parallel import FRAMES_WORTH_PROCESSES
from corruptions.generation.generate import generate
from tests.folders import snapshot
from tests.streets import scene_name, write_source

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits"),
]

CLI = Path(__file__).parents[2] / "cli.py"
FRAMES = 44


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), 12, (256, 512))


@pytest.fixture(scope="module")
def undisturbed(source, tmp_path_factory):
    return snapshot(generate("bravo", source, tmp_path_factory.mktemp("undisturbed"), workers=1)[0].path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def start(source, out, undisturbed):
    """Start `generate` in a session of its own."""
    started = []

    def popen(*options, wrapper=(), recipe="bravo", source=source):
        command = [
            *wrapper,
            sys.executable,
            CLI,
            "generate",
            recipe,
            "--source",
            source,
            "--out",
            out,
            *options,
        ]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A background job ignores Ctrl-C, and its children would inherit that.
        heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        started.append(subprocess.Popen(list(map(str, command)), start_new_session=True, **pipes, **heeding))
        return started[-1]

    yield popen
    for process in started:
        for member in session_of(process):
            member.kill()


@pytest.fixture
def recovers(run, out, undisturbed):
    def check():
        final = {name: content for name, content in snapshot(out).items() if not name.startswith(".run")}
        assert final.items() <= undisturbed.items()  # Nothing half-written has a final name.
        assert run("bravo", out).status == 0
        assert snapshot(out) == undisturbed

    return check


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(0.002)


def session_of(process):
    import psutil

    members = []
    for candidate in psutil.process_iter():
        try:
            if os.getsid(candidate.pid) == process.pid and candidate.status() != psutil.STATUS_ZOMBIE:
                members.append(candidate)
        except (ProcessLookupError, psutil.NoSuchProcess):
            continue
    return members


def worker_processes(process):
    others = (member for member in session_of(process) if member.pid != process.pid)
    return [member for member in others if "resource_tracker" not in " ".join(member.cmdline())]


def wait_for_frames(process, out, count):
    def reached():
        assert process.poll() is None or (out / "manifest.json").exists(), process.stderr.read()
        return out.exists() and sum(len(files) for _, _, files in os.walk(out / "images")) >= count

    wait_until(reached)


def ended(process):
    """Its status and message, once it and everything that it started are gone."""
    _, message = process.communicate(timeout=120)
    wait_until(lambda: not session_of(process))
    assert "Traceback" not in message
    return process.returncode, message


@pytest.mark.parametrize("moment", range(50))
def test_killed_at_a_random_moment(start, out, recovers, moment):
    rng = random.Random(moment)
    process = start("--workers", 2 if moment % 5 == 0 else 1)
    # The ends are the moments of claiming the folder and of writing the manifest.
    wait_for_frames(process, out, min(max(rng.randint(-5, FRAMES + 5), 0), FRAMES))
    time.sleep(rng.uniform(0, 0.02))
    process.kill()
    ended(process)
    recovers()


@pytest.mark.parametrize(("frames", "workers"), [(0, 2), (5, 2), (5, 1)])
def test_ctrl_c(start, out, recovers, frames, workers):
    process = start("--workers", workers)
    wait_for_frames(process, out, frames)
    wait_until(lambda: workers == 1 or worker_processes(process))  # With no frame yet, they are starting.
    time.sleep(0.03)
    os.killpg(process.pid, signal.SIGINT)
    status, message = ended(process)
    assert status == 130 and "the same command resumes" in message
    recovers()


def test_forked_workers_plan_as_one_process_does(start, out, tmp_path):
    source = write_source(tmp_path / "many", 2 * FRAMES_WORTH_PROCESSES, (64, 128))  # Two in three are used.
    assert ended(start("--workers", 2, source=source, recipe="outofcontext"))[0] == 0
    alone = generate("outofcontext", source, tmp_path / "alone", workers=1)[0].path
    assert snapshot(out) == snapshot(alone)


def test_a_worker_is_killed(start, out, recovers):
    process = start("--workers", 2)
    wait_for_frames(process, out, 3)
    worker_processes(process)[0].kill()
    status, message = ended(process)
    assert status == 2 and "worker process died" in message
    recovers()


def test_writes_fail_part_way_as_on_a_full_disk(start, recovers):
    status, message = ended(start("--workers", 2, wrapper=["prlimit", "--fsize=40000"]))
    assert status == 2 and "Cannot write" in message and ".png: File too large" in message
    recovers()


def test_the_output_is_read_only(start, out, recovers):
    out.mkdir(mode=0o555)
    bound_by_permissions = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    status, message = ended(start(wrapper=bound_by_permissions))
    assert status == 2 and "Permission denied" in message
    out.chmod(0o755)
    recovers()


def test_the_same_run_twice_at_once(start, out, undisturbed):
    first = start("--workers", 1)
    wait_for_frames(first, out, 2)
    first.send_signal(signal.SIGSTOP)
    status, message = ended(start("--workers", 1))
    assert status == 2 and "Another process is writing" in message
    first.send_signal(signal.SIGCONT)
    assert ended(first)[0] == 0
    assert snapshot(out) == undisturbed


def test_shards_write_at_once(start, out, undisturbed):
    shards = [start("--workers", 1, "--shard", f"{index}/4") for index in range(4)]
    assert [ended(shard)[0] for shard in shards] == [0] * 4
    assert snapshot(out) == undisturbed


def test_of_two_different_runs_at_once_one_is_refused(start, cli, out):
    rivals = [start("--workers", 1, "--seed", seed, "--shard", f"{seed}/2") for seed in (0, 1)]
    (won, _), (lost, message) = sorted(ended(rival) for rival in rivals)
    assert (won, lost) == (0, 2) and "different seed" in message


def test_oversized_inputs_are_refused_under_a_memory_cap(start, tmp_path):
    def refusal(**arguments):
        status, message = ended(
            start("--workers", 1, wrapper=["prlimit", f"--data={900 << 20}"], **arguments)
        )
        assert status == 2
        return message

    source = write_source(tmp_path / "source", 1)
    image = next(source.rglob("*leftImg8bit.png"))
    png, header = image.read_bytes(), b"IHDR" + struct.pack(">IIBBBBB", 40_000, 20_000, 8, 2, 0, 0, 0)
    image.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert "limit of 100 megapixels" in refusal(source=source)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(next(source.rglob("*labelIds.png")), f"{scene_name(0)}_gtFine_labelIds.png")
        with archive.open(image.name, "w") as member:
            for _ in range(1025):
                member.write(bytes(1 << 20))
    assert "limit of 1 GiB" in refusal(source=tmp_path / "bomb.zip")
    with (tmp_path / "huge.yaml").open("wb") as recipe:
        recipe.truncate(4 << 30)
    assert "limit of 1 MiB" in refusal(recipe=tmp_path / "huge.yaml")


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_loses_a_worker_and_gives_the_same_results(
    start, cli, cluster, source, out, undisturbed, tmp_path
):
    on_cluster = ("--scheduler", cluster.scheduler_address)
    process = start(*on_cluster)
    wait_for_frames(process, out, 6)
    os.kill(cluster.workers[0].pid, signal.SIGKILL)
    assert ended(process)[0] == 0
    assert snapshot(out) == undisturbed

    predictions = tmp_path / "predictions"
    assert cli("predict", out, "--model", "tests.streets:colour_model", "--out", predictions).status == 0
    for command in (("audit", out, "--source", source), ("evaluate", predictions, "--truth", out)):
        tasks_before = cluster.scheduler.n_tasks
        assert cli(*command, "--json", tmp_path / f"{command[0]}-there.json", *on_cluster).status == 0
        assert cluster.scheduler.n_tasks > tasks_before
        assert cli(*command, "--json", tmp_path / f"{command[0]}-here.json").status == 0
        here, there = (tmp_path / f"{command[0]}-{where}.json" for where in ("here", "there"))
        assert here.read_text() == there.read_text()


def test_a_killed_scheduler_is_named(start, out, recovers, tmp_path):
    pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    dask = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *local, "--scheduler-file", file])
        for command in (("scheduler", "--port", "0"), ("worker", "--nthreads", "1", "--no-nanny"))
    ]
    try:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        process = start("--scheduler", json.loads(file.read_text())["address"])
        wait_for_frames(process, out, 4)
        dask[0].kill()
        error = process.communicate(timeout=120)[1]
    finally:
        for own in dask:
            own.kill()
            own.wait()
    assert process.returncode == 2 and "Dask" in error.splitlines()[-1] and "again" in error.splitlines()[-1]
    recovers()
