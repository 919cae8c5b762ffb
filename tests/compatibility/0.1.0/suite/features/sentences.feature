Feature: The example of each sentence in the step reference

  Scenario: Sentence 1
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When Widget "web" field ".spec.misbehave" is set to "crash"
    Then system "demo" crashes

  Scenario: Sentence 2
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then system "demo" has not restarted

  Scenario: Sentence 3
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" is patched with:
      """
      data: {mode: slow}
      """

  Scenario: Sentence 4
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" field ".spec.replicas" is set to 2

  Scenario: Sentence 5
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" field ".data.mode" is removed

  Scenario: Sentence 6
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is annotated with "example.com/on-call" = "blue"

  Scenario: Sentence 7
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is labelled with:
      | key  | value |
      | team | blue  |

  Scenario: Sentence 8
    Given resources are applied:
    """
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    """
    When Secret "login" key "user" is set to "second"
    When ConfigMap "held" is released from finalizer "example.com/hold"

  Scenario: Sentence 9
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is restarted

  Scenario: Sentence 10
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" has event "ScalingReplicaSet"

  Scenario: Sentence 11
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then for 0.2 seconds, Deployment "web" has no Warning event

  Scenario: Sentence 12
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" has these events in order:
      | reason            | message   |
      | ScalingReplicaSet | Scaled up |

  Scenario: Sentence 13
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Given ConfigMap "settings" field ".metadata.uid" is remembered as "uid"

  Scenario: Sentence 14
    Given resources are applied:
    """
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    """
    Given the digest of Secret "login" key "user" is remembered as "before"
    When ConfigMap "held" is released from finalizer "example.com/hold"

  Scenario: Sentence 15
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Given Deployment "web" is remembered

  Scenario: Sentence 16
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" key "mode" is set to "slow"
    Then ConfigMap "settings" field ".data.mode" has changed

  Scenario: Sentence 17
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" settles

  Scenario: Sentence 18
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is annotated with "example.com/on-call" = "blue"
    And Deployment "web" is restarted
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then Deployment "web" annotation "example.com/on-call" is preserved

  Scenario: Sentence 19
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is annotated with "example.com/on-call" = "blue"
    And Deployment "web" is restarted
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then the changes to Deployment "web" are preserved

  Scenario: Sentence 20
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" key "mode" is set to "slow"
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then ConfigMap "settings" is unchanged except ".data.mode"

  Scenario: Sentence 21
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then Deployment "web" field ".spec.replicas" is unchanged

  Scenario: Sentence 22
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then Deployment "web" was not recreated

  Scenario: Sentence 23
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When Deployment "web" is annotated with "example.com/on-call" = "blue"
    And Deployment "web" is restarted
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then Deployment "web" rolled out 1 time

  Scenario: Sentence 24
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" field ".spec.template.spec.containers[*].name" consists of "app"

  Scenario: Sentence 25
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" field ".data" has exactly the key "mode"

  Scenario: Sentence 26
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: slow}
      """

  Scenario: Sentence 27
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When file "settings.yaml" is applied

  Scenario: Sentence 28
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" is recreated with:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: slow}
      """

  Scenario: Sentence 29
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" is deleted

  Scenario: Sentence 30
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Given system "demo" log is marked

  Scenario: Sentence 31
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is restarted
    Then system "demo" log contains "reconciling"

  Scenario: Sentence 32
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then for 0.01 seconds, ConfigMap "none" does not exist
    Then system "demo" log does not contain "ERROR" except in lines containing "conflict"

  Scenario: Sentence 33
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then the only Pod labelled "app=demo" in namespace "demo-system" log contains "Starting"

  Scenario: Sentence 34
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then system "demo" serves "/metrics" containing "reconcile_total"

  Scenario: Sentence 35
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then ConfigMap "web" field ".data.text" is owned by manager "widgets" with operation "Apply"

  Scenario: Sentence 36
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then ConfigMap "web" field ".data.text" is not owned by manager "kubectl"

  Scenario: Sentence 37
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When resources are applied without force:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: web}
      data: {extra: mine}
      """

  Scenario: Sentence 38
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then applying this without force is rejected with "conflict":
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: web}
      data: {text: mine}
      """

  Scenario: Sentence 39
    Then ServiceAccount "default" cannot "get" "secrets"

  Scenario: Sentence 40
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then system "demo" can "watch" "widgets.demo.example.com" cluster-wide

  Scenario: Sentence 41
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" loses permission to "delete" "configmaps"

  Scenario: Sentence 42
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" loses permission to "delete" "configmaps"
    When system "demo" regains its permissions

  Scenario: Sentence 43
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then the manifests of system "demo" grant "watch" "configmaps" cluster-wide

  Scenario: Sentence 44
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then the manifests of system "demo" hold no Secret

  Scenario: Sentence 45
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then the manifests of system "demo" match:
      """
      kind: Deployment
      spec: {template: {spec: {serviceAccountName: demo}}}
      """

  Scenario: Sentence 46
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then system "demo" sent a "patch" request for ConfigMap "web"

  Scenario: Sentence 47
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then system "demo" sent a "patch" request for ConfigMap "web" matching:
      """
      kind: ConfigMap
      """

  Scenario: Sentence 48
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then for 0.2 seconds, system "demo" sent no "delete" request for ConfigMap "web"

  Scenario: Sentence 49
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then for 0.2 seconds, system "demo" sent no writes except for "cm", "widgets", "events"

  Scenario: Sentence 50
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Given resources are applied:
    """
    {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: first}, spec: {misbehave: recreate}}
    """
    And ConfigMap "first" is remembered
    And ConfigMap "first" is annotated with "a" = "b"
    And ConfigMap "first" field ".metadata.uid" has changed
    Given resources are applied:
    """
    {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: second}, spec: {misbehave: recreate}}
    """
    And ConfigMap "second" is remembered
    And ConfigMap "second" is annotated with "a" = "b"
    And ConfigMap "second" field ".metadata.uid" has changed
    Then system "demo" deleted ConfigMap "first" before ConfigMap "second"

  Scenario: Sentence 51
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Given the requests of system "demo" are counted from now

  Scenario: Sentence 52
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When resources are seeded:
      """
      apiVersion: v1
      kind: Service
      metadata:
        name: seeded
        ownerReferences: [{kind: ConfigMap, name: settings}]
      spec: {type: LoadBalancer, ports: [{port: 80}]}
      status: {loadBalancer: {ingress: [{hostname: web.example.com}]}}
      """

  Scenario: Sentence 53
    When file "seed.yaml" is seeded

  Scenario: Sentence 54
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When ConfigMap "settings" is held by a finalizer

  Scenario: Sentence 55
    Given resources are applied:
    """
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    """
    When ConfigMap "held" is released from finalizer "example.com/hold"

  Scenario: Sentence 56
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    When ConfigMap "settings" is given the owner Deployment "web"

  Scenario: Sentence 57
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Given the name of the only ReplicaSet owned by Deployment "web" is remembered as "set"

  Scenario: Sentence 58
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is reconfigured with env "GREETING" = "hello"

  Scenario: Sentence 59
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is reconfigured with env:
      | name     | value |
      | GREETING | hello |

  Scenario: Sentence 60
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is reconfigured with args "--log-level", "debug"

  Scenario: Sentence 61
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" exists

  Scenario: Sentence 62
    Then ConfigMap "other" does not exist

  Scenario: Sentence 63
    Given resources are applied:
    """
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    """
    When ConfigMap "held" is deleted
    Then ConfigMap "held" is terminating
    When ConfigMap "held" is released from finalizer "example.com/hold"

  Scenario: Sentence 64
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" has condition "Available" = "True" with reason "MinimumReplicasAvailable"

  Scenario: Sentence 65
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" has condition "Available" = "True" and message containing:
      """
      has minimum
      availability
      """

  Scenario: Sentence 66
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" has no condition "ReplicaFailure"

  Scenario: Sentence 67
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" matches:
      """
      data: {mode: fast}
      """

  Scenario: Sentence 68
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then the cluster matches:
      """
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: fast}
      """

  Scenario: Sentence 69
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then the cluster matches file "settings.yaml"

  Scenario: Sentence 70
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" satisfies "self.spec.replicas >= 1"

  Scenario: Sentence 71
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then there is 1 ReplicaSet owned by Deployment "web"

  Scenario: Sentence 72
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" finishes rolling out

  Scenario: Sentence 73
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is installed

  Scenario: Sentence 74
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is stopped

  Scenario: Sentence 75
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is stopped
    When system "demo" is started

  Scenario: Sentence 76
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When system "demo" is restarted

  Scenario: Sentence 77
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then Widget "web" is reconciled

  Scenario: Sentence 78
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" is reconciled after setting ".spec.revisionHistoryLimit" to 5

  Scenario: Sentence 79
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    Then ConfigMap "web" field ".data.text" is repaired after being set to "wrong"

  Scenario: Sentence 80
    Then applying this is rejected with "Invalid value":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}
      """

  Scenario: Sentence 81
    Then applying this is accepted:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: good-name}}
      """

  Scenario: Sentence 82
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then the script runs:
      """
      kubectl get configmaps
      """

  Scenario: Sentence 83
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    When the script runs:
    """
    kubectl get configmaps
    """
    Then the script output contains "settings"

  Scenario: Sentence 84
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then Deployment "web" field ".spec.replicas" is 1

  Scenario: Sentence 85
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" field ".data.mode" matches "^f.st$"

  Scenario: Sentence 86
    Given file "settings.yaml" is applied
    And cm "settings" is remembered
    Then ConfigMap "settings" field ".data.limit" is absent

  Scenario: Sentence 87
    Given file "deployment.yaml" is applied
    And Deployment "web" finishes rolling out
    And Deployment "web" is remembered
    Then every Pod labelled "app" has label "app" = "web"

  Scenario: Sentence 88
    Given resources are applied:
    """
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: first}}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    """
    Then Secret "login" key "user" is "first"
    When ConfigMap "held" is released from finalizer "example.com/hold"
