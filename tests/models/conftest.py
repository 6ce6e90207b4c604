import pytest

from corruptions.generation.generate import generate
from tests.streets import write_source


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), count=2)


@pytest.fixture(scope="session")
def sweep(source, tmp_path_factory):
    """`bravo` at severities 0, 2 and 3. Tests must not change it."""
    out = tmp_path_factory.mktemp("sweep")
    generate("bravo", source, out, sweep=[0, 2, 3], workers=1)
    return out


@pytest.fixture(scope="session")
def dataset(sweep):
    return sweep / "severity-3"
