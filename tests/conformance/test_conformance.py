"""Runs the features beside this on the local cluster. The tests of kind run them there."""

import pytest
from conformance.copying import copy_conformance

from gherkube.config.model import ClusterSettings
from gherkube.providers.local.host_command import find_sandbox


@pytest.mark.cluster
def test_the_local_cluster_conforms(suite):
    has_dns = bool(find_sandbox(ClusterSettings())[0])
    config = copy_conformance(suite.directory, lacks=[] if has_dns else ["dns"])
    ran = suite.run("--config", config, config.with_name("conformance"))
    assert ran.status == 0, ran.output
    statuses = [each["status"] for each in ran.scenarios.values()]
    assert statuses.count("skipped") == (0 if has_dns else 1)
