import pytest
from servers import scripted_server, sdk_server


@pytest.fixture(params=[True, False], ids=["json", "sse"])
def sdk(request):
    with sdk_server(json_response=request.param) as server:
        yield server


@pytest.fixture
def scripted():
    with scripted_server() as server:
        yield server
