"""Scenarios for a run in one namespace, whose cluster "edge" other people use too."""

import os
from pathlib import Path

import pytest

from gherkube import Inconclusive
from gherkube.kube.api import Actor, Api
from gherkube.kube.client import Client
from gherkube.kube.connection import from_kubeconfig


def config_map(name):
    metadata = {"name": name, "labels": {"name": name}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}


def create_on_edge(scenario, name, manager):
    """Write past the scenario, as an operator or a colleague does."""
    api = Api(Client(from_kubeconfig(Path(os.environ["EDGE"]))))
    api.create(*api.locate(config_map(name), scenario.namespace), Actor(manager))


def test_an_answer_that_came_before_the_first_look_is_not_taken_for_older(scenario):
    scenario.apply(config_map("cause"))
    create_on_edge(scenario, "delivered", "hub")
    with scenario.on_cluster("edge"):
        scenario.expect_count(0, "ConfigMap", selector="name=other")
        with pytest.raises(Inconclusive, match="before the first action"):
            scenario.expect_count(0, "ConfigMap", selector="name=delivered")


def test_a_colleague_takes_a_name_that_a_step_has_used(scenario):
    with scenario.on_cluster("edge"):
        scenario.expect_absent(scenario.target("ConfigMap", "wanted"))
        scenario.expect_absent(scenario.target("ConfigMap", "result"))
    create_on_edge(scenario, "wanted", "kubectl-create")
    create_on_edge(scenario, "result", "hub")


@pytest.mark.exclusive
def test_kubeconfigs_and_an_upgrade(scenario):
    scenario.store_kubeconfig("edge", "edge", "config")
    with scenario.on_cluster("edge"):
        scenario.store_kubeconfig("default", "hub", "config", namespace=scenario.namespace)
    scenario.install("local", release="1").upgrade()
    with scenario.on_cluster("edge"):
        scenario.expect_count(1, "Pod", selector="app=local", namespace=scenario.namespace)
        scenario.expect_count(1, "Secret")
