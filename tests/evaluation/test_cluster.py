"""Scoring on a real Dask scheduler with two worker processes."""

import os
import signal

import pytest

from corruptions.evaluation.evaluate import evaluate
from tests.evaluation.cases import PLAIN, Case, draw, write_sweep

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("command", ["evaluate", "anomaly"])
def test_a_cluster_gives_the_local_result(case, scored, scheduler, command, monkeypatch):
    monkeypatch.chdir(case.root)  # The workers have another working folder.
    arguments = (command, "model", "--truth", "dataset", "--resamples", 100)
    assert scored(*arguments, "--scheduler", scheduler) == scored(*arguments)


def test_a_sweep_on_a_cluster(tmp_path, scored, scheduler):
    write_sweep(tmp_path, lambda seed, severity: draw(seed, error=0.1 + severity / 10))
    arguments = ("evaluate", tmp_path / "model", "--truth", tmp_path / "dataset", "--resamples", 100)
    assert scored(*arguments, "--scheduler", scheduler) == scored(*arguments)


def test_bad_files_on_a_cluster_are_listed(case, refusal, scheduler):
    case.path("prediction").write_bytes(b"")
    assert f"{case.path('prediction')} is empty" in refusal("--scheduler", scheduler)


def test_losing_a_worker_changes_nothing(tmp_path, scheduler):
    from distributed import Client

    case = Case(tmp_path, {f"bravo_synobjs/cow/{n}": draw(n) for n in range(60)})
    with Client(scheduler) as client:
        victim = min(client.run(os.getpid).values())

    def kill_one(finished, total):
        if finished == 5:
            os.kill(victim, signal.SIGKILL)

    survived = evaluate(case.submission, case.truth, options=PLAIN, scheduler=scheduler, progress=kill_one)
    assert survived.to_json() == evaluate(case.submission, case.truth, options=PLAIN).to_json()
