"""Scoring on a real Dask scheduler with two worker processes."""

import pytest

from tests.evaluation.cases import draw, write_sweep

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
