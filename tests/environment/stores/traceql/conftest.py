import pytest

from tests.environment.stores.traceql.sample import SHOP, client_of


@pytest.fixture(scope="package", params=["embedded", "real"])
def shop(request, tmp_path_factory):
    with client_of(request.param, SHOP, tmp_path_factory.mktemp("shop")) as client:
        yield client
