Feature: A namespace's admin, among other people's objects

  Scenario: passes: it installs a system, and makes objects of many sorts
    Given system "local" is installed
    And system "demo" is installed
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: one}}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: example.com/web}]}
      ---
      {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
      """
    And the script runs:
      """
      kubectl create secret generic scripted
      kubectl create cm silently >/dev/null
      """
    Then Deployment "web" finishes rolling out
    And ConfigMap "web" field ".data.text" is repaired after being set to "wrong"
    And there is 1 Deployment
    And there is 1 Pod labelled "app"
    And there is 1 Pod labelled "app=local" in namespace "TEAM"
    And there are 0 ConfigMaps labelled "app=web"
    And ServiceAccount "default" cannot "get" "secrets"
    And system "local" can "get" "configmaps"

  @exclusive
  Scenario: passes: it restarts that system, and finds nothing of the last scenario
    Given system "local" is installed
    When system "local" is restarted
    Then there are 0 Pods
    And there are 0 Secrets
    And Deployment "local" finishes rolling out

  Scenario: passes: it asks for an older object
    Given ConfigMap "theirs" exists
    Then ConfigMap "theirs" key "text" is "old"

  Scenario: passes: a colleague works meanwhile
    When the script runs:
      """
      kubectl create configmap "$COLLEAGUES" >/dev/null
      """
    And the script runs:
      """
      kubectl create secret generic meanwhile
      """
    And the script runs:
      """
      kubectl get configmaps -l app=meanwhile
      """
    Then there are 0 Widgets

  Scenario: passes: nothing shows that the hidden system runs
    Given system "demo" is installed
    Then for 0.1 seconds, ConfigMap "web" does not exist

  Scenario: fails: an older object is no result
    When resources are applied:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: cause}}
      """
    Then ConfigMap "theirs" exists

  Scenario: fails: nor is it one after a late Given
    Given resources are applied:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: cause}}
      """
    And ConfigMap "theirs" exists

  Scenario: fails: nor by its label
    Then within 0.2 seconds, some ConfigMap labelled "app=web" exists

  Scenario: fails: nor by a nameless manifest
    Then within 0.2 seconds, the cluster matches:
      """
      {apiVersion: v1, kind: ConfigMap, data: {text: old}}
      """

  Scenario: fails: nor while it terminates
    Then within 0.2 seconds, ConfigMap "going" is terminating

  Scenario: fails: an earlier scenario's Event is no result
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: ignore}}
      """
    Then within 0.2 seconds, Widget "web" has event "Rendered"

  Scenario: fails: a system's object is no result
    Given system "local" is installed
    When resources are applied:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: cause}}
      """
    Then Deployment "local" exists

  Scenario: fails: it does not delete an older object
    When ConfigMap "theirs" is deleted

  Scenario: fails: it does not apply over one, even if it asked for it
    Given ConfigMap "theirs" exists
    When resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {text: new}}
      """

  Scenario: skipped: list clusterroles.rbac.authorization.k8s.io cluster-wide
    When resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
      ---
      {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: wide}}
      """

  Scenario: skipped: list secrets in namespace "kube-system"
    Then Secret "any" in namespace "kube-system" does not exist

  Scenario: skipped: create namespaces cluster-wide
    Then applying this is rejected with "forbidden":
      """
      {apiVersion: v1, kind: Namespace, metadata: {name: new}}
      """

  Scenario: skipped: update pods/status in namespace
    When resources are applied:
      """
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: more}
      rules: [{apiGroups: [""], resources: [pods/status], verbs: [update]}]
      """

  Scenario: skipped: impersonate users cluster-wide
    When as user "alice", resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: hers}}
      """

  Scenario: skipped: list pods in namespace "demo-system"
    Given system "demo" is installed
    Then system "demo" has not restarted

  Scenario: skipped: create customresourcedefinitions.apiextensions.k8s.io cluster-wide
    Given system "wide" is installed
