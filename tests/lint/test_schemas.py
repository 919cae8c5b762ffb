"""The suite's own CRDs let `lint` find a check that could not fail."""

from forked import gherkube

FEATURE = '''
Feature: f
  Scenario: Mistakes
    Given system "demo" is installed
    Then Widget "a" field ".spec.txet" is absent
    And widgets.demo.example.com "a" satisfies "self.spec.tick != '1'"
    And Widget "a" does not match:
      """
      spec: {text: 1}
      """
  Scenario: Sound
    Given system "demo" is installed
    And Widget "a" field ".spec.tick" is remembered as "n"
    Then Widget "a" field ".spec.tick" is ${n}
    And Widget "a" field ".status.any" is absent
    And Widget "a" matches:
      """
      spec: {tick: ${n}, "${n}": 1}
      """
  Scenario: Pruned
    Given system "demo" is installed
    When the script runs:
      """
      kubectl patch widget a --type merge -p '{"spec": {"old": 1}}'
      """
    Then Widget "a" field ".spec.old" is absent
    And Widget "a" field ".spec.older" is absent
  Scenario: A changed CRD
    Given system "demo" is installed
    When crd "widgets.demo.example.com" field ".spec.versions[0].schema.x" is set to 1
    Then Widget "a" field ".spec.new" is absent
  Scenario: The scenario's own CRD, named like a built-in kind
    Given resources are applied:
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "services.${ID}.example.com"}
      spec:
        group: ${ID}.example.com
        names: {kind: Service, plural: services}
        versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object}}}]
      """
    Then Service "a" field ".spec.clusterIP" is absent
    And services.${ID}.example.com "a" field ".spec.clusterIP" is absent
'''


def test_lint_compares_checks_with_the_crds(suite):
    suite.with_demo().write("features/a.feature", FEATURE)
    ran = gherkube(suite, "lint")
    found = [line.split(": ")[:2] for line in ran.output.splitlines()[:-1]]
    errors = [[f"features/a.feature:{line}", "error"] for line in (4, 5, 6, 43)]
    assert found == [*errors, ["features/a.feature:26", "warning"]], ran.output
    assert 'A Widget has no field .spec.txet. Did you mean "text"?' in ran.output
