import pytest

from tests.streets import write_source


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """Three small streets. Tests that change a source write their own."""
    return write_source(tmp_path_factory.mktemp("source"), 3, calibrated=True)


@pytest.fixture
def run(cli, source):
    """`generate`, on one core unless told otherwise."""

    def generate(recipe, out, *options, source=source):
        return cli("generate", recipe, "--source", source, "--out", out, "--workers", 1, *options)

    return generate
