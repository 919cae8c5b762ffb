Feature: An operator from a chart, beside one from a kustomization

  Scenario: Its webhook rejects at the first try, and each operator runs its own code
    Given system "gadgets" is installed
    And system "gizmos" is installed
    When the script runs:
      """
      sh create-once.sh "/api/v1/namespaces/$NAMESPACE/configmaps" gizmo.json
      """
    Then the script output contains "size must be at most 9"
    And ConfigMap "only-for-helm-test" in namespace "gizmos" does not exist
    When system "gadgets" is restarted
    And system "gizmos" is restarted
    Then system "gadgets" log contains "edition kustomized"
    And system "gizmos" log contains "edition charted"
