import pytest

from guided.backends.scripted import noise
from tests.server.harness import serving


@pytest.fixture(scope="session")
def _shared_server():
    with serving(context=1_000_000) as served:
        yield served


@pytest.fixture
def served(_shared_server):
    _shared_server.script = noise(_shared_server.vocabulary)
    yield _shared_server
    _shared_server.gate.set()
