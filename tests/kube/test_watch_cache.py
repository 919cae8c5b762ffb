"""History outlives a change of a CRD, which makes the API server start a new watch cache."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path

import pytest
from kube.proxy import Proxy, run_through

from gherkube import CheckFailed, Inconclusive, Location, Scenario, Target
from gherkube.clusters.programs import CONTROL_PLANE, program
from gherkube.config.model import ClusterSettings
from gherkube.kube.api import Api, Ref
from gherkube.kube.polling import poll_until
from gherkube.providers.local import LocalCluster
from gherkube.scenario.state import open_scenario

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def cached():
    """A local cluster with the watch cache on, as real clusters have it."""
    directory = Path(tempfile.mkdtemp(prefix="gherkube-test-"))
    binaries = Path(tempfile.mkdtemp(prefix="gherkube-test-"))
    for name in CONTROL_PLANE:
        flag = "--watch-cache=true" if name == "kube-apiserver" else ""
        script = f'#!/bin/sh\nexec "{program(name, ClusterSettings())}" "$@" {flag}\n'
        (binaries / name).write_text(script)
        (binaries / name).chmod(0o755)
    started = LocalCluster(ClusterSettings(binaries=binaries), directory)
    started.start(os.getpid())
    yield started
    started.stop()
    shutil.rmtree(directory, ignore_errors=True)
    shutil.rmtree(binaries)


class Things:
    """A CRD of its own, with one object that the scenario has annotated."""

    def __init__(self, api, proxy, scenario):
        self.api, self.proxy, self.scenario = api, proxy, scenario
        self.group = f"g{secrets.token_hex(4)}.example.com"
        self.target = Target(f"things.{self.group}", "t")
        self.define("first")
        self.kind = api.discovery.of_object(self.manifest("t"), grace=30)
        scenario.apply(self.manifest("t"))
        scenario.annotate(self.target, {"note": "mine"})
        self.ref = scenario.ref(self.target)

    def manifest(self, name):
        return {"apiVersion": f"{self.group}/v1", "kind": "Thing", "metadata": {"name": name}}

    def define(self, description):
        schema = {"openAPIV3Schema": {"type": "object", "description": description}}
        crd = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"things.{self.group}"},
            "spec": {
                "group": self.group,
                "scope": "Namespaced",
                "names": {"kind": "Thing", "plural": "things"},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }
        self.api.apply(*self.api.locate(crd, ""))

    def note(self, value):
        self.api.patch(self.ref, {"metadata": {"annotations": {"note": value}}})

    def update_crd(self, meanwhile=lambda: None):
        """Changes the CRD after writes that the harness's watch does not get from the old cache."""
        self.proxy.watches_flow.clear()
        self.proxy.drop_watches()
        before = self.api.list(self.kind).resource_version
        meanwhile()
        self.define("second")
        query = {"watch": "true", "resourceVersion": before, "timeoutSeconds": 1}

        def has_new_cache():
            reply = self.api.client.request("GET", self.kind.path(), query=query)
            return "too old resource version" in reply.text

        poll_until(has_new_cache, "the watch cache was not replaced", 60)
        self.proxy.watches_flow.set()

    def expect_preserved(self):
        with self.scenario.during(0.01):
            self.scenario.expect_preserved(self.target)


@pytest.fixture
def things(cached, tmp_path):
    proxy = Proxy(cached.client)
    run = run_through(proxy, tmp_path)
    with open_scenario(run, Location(Path(__file__))) as state:
        made = Things(Api(cached.client), proxy, Scenario(state))
        made.expect_preserved()
        made.feed = run.session.journal.watch(made.kind).feed
        yield made
        proxy.faults.clear()
    run.close()
    proxy.close()


def await_present(things):
    present = things.api.list(things.kind).resource_version
    things.note("mine")
    things.api.patch(things.ref, {"metadata": {"labels": {"seen": "last"}}})
    poll_until(lambda: things.feed.resource_version > present, "the watch did not resume", 60)


def test_an_untouched_object_is_preserved(things):
    things.update_crd()
    await_present(things)
    things.expect_preserved()


def test_what_happened_before_the_new_cache_began_is_seen(things):
    brief = Ref(things.kind, things.ref.namespace, "brief")

    def meddle():
        things.note("theirs")
        things.note("mine")
        things.api.create(brief, things.manifest("brief"))
        things.api.delete(brief)

    start = things.api.list(things.kind).resource_version
    things.update_crd(meddle)
    await_present(things)
    seen = [(entry.type, entry.obj["metadata"]["name"]) for entry in things.feed.after(start)]
    assert seen[:4] == [*[("MODIFIED", "t")] * 2, ("ADDED", "brief"), ("DELETED", "brief")]
    with pytest.raises(CheckFailed, match="theirs") as raised:
        things.expect_preserved()
    assert not isinstance(raised.value, Inconclusive)


@pytest.mark.parametrize("cause", ["listing them failed", "only the present", "more than the 0"])
def test_versions_that_cannot_be_listed_are_a_gap(things, cause, monkeypatch):
    if cause == "listing them failed":
        things.proxy.faults.append(("GET", "resourceVersionMatch=Exact", 410))
    elif cause == "only the present":
        present = b'{"metadata": {"resourceVersion": "1"}, "items": []}'
        things.proxy.rewrite = lambda path, data: present if "=Exact" in path else data
    else:
        monkeypatch.setattr("gherkube.kube.replay.MAX_VERSIONS", 0)
    things.update_crd()
    await_present(things)
    with pytest.raises(Inconclusive, match=f"has a gap.*410.*{cause}"):
        things.expect_preserved()
