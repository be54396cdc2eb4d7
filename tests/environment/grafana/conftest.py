import pytest

from tests.environment.grafana.shop import Client


@pytest.fixture
def client():
    """A fresh Grafana with one folder, `ops`."""
    client = Client()
    client.post("/api/folders", {"uid": "ops", "title": "Ops"})
    return client
