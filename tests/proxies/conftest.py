import tempfile
from pathlib import Path

import pytest
from harness import PROXIES, running
from lax_server import lax_server


@pytest.fixture(scope="session")
def lax():
    with lax_server() as server:
        yield server


@pytest.fixture(scope="module", params=PROXIES)
def kind(request):
    """The name of a proxy: a test that takes this runs against each."""
    return request.param


@pytest.fixture(scope="module")
def proxy(kind, lax):
    """Each proxy under default settings, with the catalog of the cases."""
    with running(kind, lax) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def shared_folder():
    """A folder that a proxy's workers can read, whichever user they run as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)
