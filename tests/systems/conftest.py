import pytest
from systems.helpers import SampleSystem


@pytest.fixture
def sample(cluster, tmp_path):
    made = SampleSystem(cluster, tmp_path)
    yield made
    made.close()
