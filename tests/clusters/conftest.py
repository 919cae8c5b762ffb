import pytest
from clusters.workbench import Workbench


@pytest.fixture
def bench(cluster, tmp_path):
    made = Workbench(cluster, tmp_path)
    yield made
    made.clear()
