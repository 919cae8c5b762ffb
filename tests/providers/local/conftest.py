import pytest
from providers.local.pods import PodRunner


@pytest.fixture
def runner(cluster, tmp_path):
    made = PodRunner(cluster, tmp_path)
    yield made
    made.clear()
