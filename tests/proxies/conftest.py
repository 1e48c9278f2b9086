import pytest
from harness import HOSTS, PROXIES, readable_folder, running
from lax_server import lax_server


def pytest_configure(config):
    config.addinivalue_line("markers", "plug_ins: needs variables, routes, recipes or ffi/run")


def pytest_collection_modifyitems(items):
    """`serve` has none of what that marker stands for."""

    def applies(item):
        return not item.get_closest_marker("plug_ins") or item.callspec.params["kind"] in PROXIES

    items[:] = [item for item in items if "kind" not in item.fixturenames or applies(item)]


@pytest.fixture(scope="session")
def lax():
    with lax_server() as server:
        yield server


@pytest.fixture(scope="module", params=HOSTS)
def kind(request):
    """The name of a host: a test that takes this runs against each."""
    return request.param


@pytest.fixture(scope="module")
def proxy(kind, lax):
    """Each proxy under default settings, with the catalog of the cases."""
    with running(kind, lax) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def shared_folder():
    with readable_folder() as folder:
        yield folder
