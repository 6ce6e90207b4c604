import os
from collections import namedtuple
from pathlib import Path

import pytest

from corruptions.commands import main

Outcome = namedtuple("Outcome", "status out err")


@pytest.fixture(scope="session")
def shared():
    """The folder with `data/` and `conformance/`, whose licences keep them out of the project."""
    if not (folder := os.environ.get("CORRUPTIONS_TEST_DATA")):
        pytest.skip("CORRUPTIONS_TEST_DATA is not set")
    return Path(folder).absolute()


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
