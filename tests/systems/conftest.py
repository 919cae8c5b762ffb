import pytest
from systems.bench import Bench


@pytest.fixture
def bench(cluster, tmp_path):
    made = Bench(cluster, tmp_path)
    yield made
    made.end_runs()
    cluster.client.request("DELETE", f"/api/v1/namespaces/{made.name}", tolerate=(404, 409))
