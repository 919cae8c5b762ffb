Feature: A check must be able to fail

  Background:
    Given resources are applied:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: app
                image: app:1
                ports: [{containerPort: 8080}]
                securityContext: {privileged: true}
                resources: {limits: {cpu: 500m}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {port: "8080"}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: changeme}}
      """

  Scenario: Sound negative checks
    Then Deployment "web" field ".spec.template.spec.hostNetwork" is absent
    And Deployment "web" field ".status.readyReplicas" is absent
    And Deployment "web" field ".metadata.annotations['example.com/a']" is absent
    And Deployment "web" field "..runAsUser" is absent
    And Deployment "web" field ".spec.template.spec.containers[0].ports[?(@.containerPort==80)]" is absent
    And Deployment "web" field ".spec.strategy.type" is not "Recreate"
    And Deployment "web" does not match:
      """
      spec: {template: {spec: {containers: [{resources: {limits: {cpu: 1}}}]}}}
      """
    And Deployment "web" does not match:
      """
      spec: {template: {spec: {containers: [{securityContext: {runAsUser: 0}}]}}}
      """
    And Deployment "web" satisfies "self.spec.template.spec.containers.all(c, !has(c.command) && c.name != 'x')"
    And ConfigMap "c" satisfies "self.data.port != '80' && !('other' in self.data)"
    And ConfigMap "c" does not match:
      """
      data: {other: ""}
      """
    And Secret "s" field ".data.password" is not "b3RoZXI="
    And Secret "s" does not match:
      """
      stringData: {password: other}
      """

  Scenario: A workload's omitted counter is 0
    Then Deployment "web" field ".status.readyReplicas" is 0
    And Deployment "web" field ".status.unavailableReplicas" is less than 1
    And Deployment "web" satisfies "self.status.replicas == 0 && !has(self.status.readyReplicas)"
    And Deployment "web" matches:
      """
      status: {availableReplicas: 0, readyReplicas: null}
      """

  # says: found nothing
  Scenario: No other absent field is false
    Then within 0.1 seconds, Deployment "web" field ".spec.paused" is false

  # says: .status.readyReplicas
  Scenario: An omitted counter
    Given Deployment "web" finishes rolling out
    Then within 0.1 seconds, Deployment "web" field ".status.readyReplicas" is not 0

  # says: a status counter that Kubernetes omits is 0
  Scenario: An omitted counter in a partial object
    Given Deployment "web" finishes rolling out
    Then within 0.1 seconds, Deployment "web" does not match:
      """
      status: {readyReplicas: 0}
      """

  # says: may stand for an omitted false
  Scenario: An omitted false
    Then within 0.1 seconds, Deployment "web" does not match:
      """
      spec: {template: {spec: {hostNetwork: false}}}
      """

  # says: may stand for an omitted false
  Scenario: An omitted false in a filter
    Then within 0.1 seconds, Deployment "web" field ".spec.template.spec.containers[?(@.tty==false)]" is absent

  # says: Did you mean .spec.template.spec.containers?
  Scenario: A field at the wrong depth
    Then Deployment "web" field ".spec.containers[0].securityContext.privileged" is absent

  # says: Did you mean .spec.replicas?
  Scenario: A positive check does not wait out its time-out
    Then within 10 minutes, Deployment "web" field ".spec.replica" is 0

  # says: Did you mean .metadata.finalizers?
  Scenario: Null in a partial manifest
    Then the cluster matches:
      """
      {kind: ConfigMap, metadata: {name: c, finalisers: null}}
      """

  # says: A ConfigMap has no field .date
  Scenario: An exception
    Given ConfigMap "c" is remembered
    Then for 0.1 seconds, ConfigMap "c" is unchanged except ".date.port"

  # says: A ConfigMap has no field .status
  Scenario: A kind without conditions
    Then ConfigMap "c" has no condition "Failed"

  # says: is a string, but the check compares it with a boolean. Put the value in quotes.
  Scenario: An unquoted condition status
    Then Deployment "web" does not match:
      """
      status: {conditions: [{type: Available, status: True}]}
      """

  # says: .data.port is a string, but the check compares it with a number
  Scenario: CEL across types
    Then ConfigMap "c" satisfies "self.data.port != 8080"

  # says: Did you mean "RollingUpdate"?
  Scenario: A value outside an enum
    Then Deployment "web" field ".spec.strategy.type" is not "Rollingupdate"

  # says: compares it with plain text
  Scenario: Plain text that happens to be base64
    Then Secret "s" field ".data.password" is not "changeme"

  # says: write-only
  Scenario: A field that is never returned
    Then Secret "s" field ".stringData.password" is absent

  # says: Namespace "kube-sytem" has not existed
  # says: Did you mean "kube-system"?
  Scenario: A namespace that never existed
    Then within 0.1 seconds, there are 0 Pods in namespace "kube-sytem"

  # says: ServiceAccount "raeder" has not existed
  Scenario: An account that never existed
    Then within 0.1 seconds, as user "system:serviceaccount:${NAMESPACE}:raeder", applying this is rejected with "forbidden":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: x}}
      """

  Scenario: An account that was deleted, and the default one
    Given resources are applied:
      """
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
      """
    When ServiceAccount "reader" is deleted
    Then as ServiceAccount "reader", applying this is rejected with "forbidden":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: x}}
      """
    And as ServiceAccount "default", applying this is rejected with "forbidden":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: x}}
      """

  Scenario: A field that the scenario wrote, to see it pruned
    When the script runs:
      """
      kubectl patch deploy web --type merge -p '{"spec": {"hostname": "a", "colour": "red"}}'
      """
    Then Deployment "web" field ".spec.colour" is absent
    And Deployment "web" field ".spec.hostname" is absent
