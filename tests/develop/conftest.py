import shutil

import pytest
from kit import TESTS, Suite

from gherkube.clusters import lifecycle


@pytest.fixture(scope="package")
def tiny(tmp_path_factory):
    """A suite with a tiny system in each of Python, Go and shell."""
    made = Suite(tmp_path_factory.mktemp("tiny") / "a $(suite), here")
    shutil.copytree(TESTS / "develop/suite", made.directory, dirs_exist_ok=True)
    yield made
    for directory in lifecycle.kept_directories(made.directory):
        lifecycle.remove(directory)
