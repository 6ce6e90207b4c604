import json

import pytest

from tests.evaluation.cases import Case


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)


@pytest.fixture
def scored(cli, tmp_path):
    """Run a scoring command that must succeed, and return its JSON."""

    def run(*arguments):
        outcome = cli(*arguments, "--workers", 1, "--json", tmp_path / "result.json")
        assert outcome.status == 0, outcome.err
        return json.loads((tmp_path / "result.json").read_text())

    return run


@pytest.fixture
def score(scored):
    """`evaluate`, without intervals."""
    return lambda submission, truth, *more: scored(
        "evaluate", submission, "--truth", truth, "--no-intervals", *more
    )


@pytest.fixture
def refused(cli):
    """Run a command that must be refused, and return its message."""

    def run(*arguments):
        outcome = cli(*arguments, "--workers", 1)
        assert (outcome.status, outcome.out) == (2, "")
        return outcome.err[outcome.err.index("Error: ") :]

    return run


@pytest.fixture
def refusal(refused, case):
    """The message with which `evaluate` refuses the case as it now stands."""
    return lambda *more: refused("evaluate", case.submission, "--truth", case.dataset, *more)
