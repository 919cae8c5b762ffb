"""Becomes the suite's conftest.py."""

import itertools

from gherkube import check

RUNS = itertools.count()


@check("this is the first run")
def first_run():
    assert next(RUNS) == 0


@check("the namespace is active")
def namespace_is_active(scenario):
    namespace = scenario.get(scenario.target("Namespace", scenario.namespace))
    assert namespace["status"]["phase"] == "Active"
