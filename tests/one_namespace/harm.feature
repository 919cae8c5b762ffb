Feature: What cannot be foreseen

  Scenario: The operator takes over an older object
    Given system "demo" is installed
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: theirs}, spec: {text: old}}
      """
    Then Widget "theirs" has condition "Ready" = "True"

  Scenario: A script takes a denial for absence
    When the script runs:
      """
      if kubectl get nodes; then exit 1; fi
      """

  Scenario: A binding would grant more than the user holds
    When resources are applied:
      """
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: more}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, name: default}]
      """
