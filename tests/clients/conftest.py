import pytest
from servers import legacy_server, scripted_server, sdk_server


@pytest.fixture(params=[True, False], ids=["json", "sse"])
def sdk(request):
    with sdk_server(json_response=request.param) as server:
        yield server


@pytest.fixture(scope="session")
def legacy_process():
    with legacy_server() as server:
        yield server


@pytest.fixture
def legacy(legacy_process):
    legacy_process.order("reset")
    return legacy_process


@pytest.fixture
def scripted():
    with scripted_server() as server:
        yield server
