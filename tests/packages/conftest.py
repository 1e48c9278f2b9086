import os

import pytest
from lax_server import lax_server

if "IN_SANDBOX" not in os.environ:
    pytest.exit("These tests install packages: start them with tests/packages/run.")


@pytest.fixture(scope="session")
def lax():
    with lax_server() as server:
        yield server
