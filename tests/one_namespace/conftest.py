"""A namespace of the demo's cluster, reached as someone else's with a ServiceAccount's token."""

import json
import re
import secrets

import pytest
import yaml
from kit import TESTS, Suite

from gherkube.clusters import lifecycle
from gherkube.kube.api import Api
from gherkube.kube.audit import AuditReader
from gherkube.kube.inventory import inventory
from gherkube.kube.objects import title_of
from gherkube.kube.polling import poll_until
from gherkube.rbac.permissions import Permission, is_allowed

RBAC = "rbac.authorization.k8s.io"
INSTALL = """
Feature: Set-up
  Scenario: The administrator installs the operator
    Given system "demo" is installed
    Then system "demo" has not restarted
"""
WIDGETS_FOR_ADMINS = """
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: widgets-for-admins
  labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}
rules: [{apiGroups: [demo.example.com], resources: [widgets], verbs: ["*"]}]
"""


class Team:
    """A namespace, and a suite that is run there by its ServiceAccount "tester"."""

    def __init__(self, cluster, directory):
        self.name = f"team-{secrets.token_hex(3)}"
        self.user = f"system:serviceaccount:{self.name}:tester"
        self.api = Api(cluster.client)
        self.suite = Suite(directory).with_demo()
        self.config = yaml.safe_load((directory / "gherkube.yaml").read_text())
        self.config["systems"]["demo"]["preinstalled"] = True
        self._audit = AuditReader(cluster.audit_log)
        self.apply(f"{{apiVersion: v1, kind: Namespace, metadata: {{name: {self.name}}}}}")
        self.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: tester}}")
        path = f"/api/v1/namespaces/{self.name}/serviceaccounts/tester/token"
        token = cluster.client.request("POST", path, body={"spec": {}}).json()["status"]["token"]
        kubeconfig = yaml.safe_load(cluster.kubeconfig.read_text())
        kubeconfig["users"][0]["user"] = {"token": token}
        self.kubeconfig = self.suite.write("kubeconfig", json.dumps(kubeconfig))
        built_in = {'ServiceAccount "default"', 'ConfigMap "kube-root-ca.crt"'}
        poll_until(lambda: built_in <= self.objects().keys(), "no default objects")

    def apply(self, text):
        for obj in yaml.safe_load_all(text) if isinstance(text, str) else [text]:
            stored = self.api.apply(*self.api.locate(obj, self.name))[0]
        return stored

    def make_admin(self):
        self.apply(WIDGETS_FOR_ADMINS)
        self._bind("ClusterRole", "admin")

    def give_least_role(self):
        docs = (TESTS.parent / "docs" / "existing-cluster.md").read_text()
        role = yaml.safe_load(re.search(r"The least Role\s+```yaml\n(.*?)```", docs, re.DOTALL)[1])
        role["metadata"]["namespace"] = self.name
        self._bind("Role", self.apply(role)["metadata"]["name"])

    def objects(self):
        """The resourceVersion of everything in the namespace, by title."""
        found = inventory(self.api, self.name).values()
        return {title_of(obj): obj["metadata"]["resourceVersion"] for obj in found}

    def requests(self):
        return [request for request in self._audit.requests() if request.user == self.user]

    def denied(self):
        return [(r.verb, r.uri) for r in self.requests() if r.status == 403]

    def arguments(self):
        self.suite.write("gherkube.yaml", json.dumps(self.config))
        return ["--cluster=existing", f"--kubeconfig={self.kubeconfig}", f"--namespace={self.name}"]

    def run(self, feature, *arguments):
        """Run a feature of this directory."""
        text = (TESTS / "one_namespace" / feature).read_text().replace("TEAM", self.name)
        return self.suite.run(self.suite.write(feature, text), *self.arguments(), *arguments)

    def _bind(self, kind, name):
        subject = {"kind": "ServiceAccount", "name": "tester"}
        binding = {
            "apiVersion": f"{RBAC}/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "tester"},
        }
        role = {"apiGroup": RBAC, "kind": kind, "name": name}
        self.apply(binding | {"roleRef": role, "subjects": [subject]})
        wanted = Permission("create", "demo.example.com", "widgets")
        poll_until(lambda: is_allowed(self.api, self.user, wanted, self.name), "no rights")


@pytest.fixture(scope="package")
def company(demo):
    """The demo's cluster, with its operator running in a namespace of its own."""
    installed = demo.run_text(INSTALL)
    assert installed.status == 0, installed.output
    return lifecycle.cluster_in(lifecycle.kept_directory(demo.directory))


@pytest.fixture
def team(company, tmp_path):
    return Team(company, tmp_path / "suite")
