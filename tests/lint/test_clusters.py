import pytest

CONFIG = """
clusters: {edge: {}}
systems: {agent: {cluster: edge, install: [{manifests: agent.yaml}]}}
"""
MISTAKES = {
    'Then on cluster "egde", ConfigMap "c" exists': 'no cluster "egde". Did you mean "edge"?',
    'Given the kubeconfig of cluster "egde" is stored in Secret "s" under key "k"': 'mean "edge"?',
    'Then on cluster "edge", on cluster "default", Secret "c" exists': "contradict each other",
    'Then on cluster "edge" ConfigMap "c" exists': "with quotes and a comma",
    'Given on cluster "default", system "agent" is installed': 'is on cluster "edge", not',
}


def test_a_wrong_cluster_is_an_error_at_its_line(suite):
    suite.write("gherkube.yaml", CONFIG)
    suite.write("agent.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: agent}}")
    suite.write("f.feature", "\n".join(["Feature: f", "Scenario: s", *MISTAKES]))
    linted = suite.command("lint", "f.feature")
    assert linted.status == 2
    for line, says in enumerate(MISTAKES.values(), 3):
        assert any(f"f.feature:{line}:" in x and says in x for x in linted.output.splitlines())


@pytest.mark.parametrize(
    ("config", "says"),
    [
        (CONFIG.replace("cluster: edge", "cluster: egde"), '"egde", which `clusters` lacks'),
        ("clusters: {default: {}}", "choose another name"),
    ],
)
def test_the_config_names_its_clusters(suite, config, says):
    suite.write("gherkube.yaml", config)
    linted = suite.command("lint")
    assert (linted.status, says in linted.output) == (2, True), linted.output
