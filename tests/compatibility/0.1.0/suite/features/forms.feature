@skip
Feature: Every form of each sentence. These are linted, and never run

  Scenario: Forms 1
    Given system "demo" is installed
    Then system "demo" crashes
    Then system "demo" crashes with a non-zero exit status
    Then system "demo" crashes with a non-zero status
    Then system "demo" crashes with exit status 1
    Then system "demo" crashes with status 1

  Scenario: Forms 2
    Given system "demo" is installed
    Then system "demo" has not restarted

  Scenario: Forms 3
    When cm "a" is patched with:
      """
      data: {mode: slow}
      """
    When cm "a" status is patched with:
      """
      data: {mode: slow}
      """

  Scenario: Forms 4
    When cm "a" field ".data.mode" is set to 1

  Scenario: Forms 5
    When cm "a" field ".data.mode" is removed

  Scenario: Forms 6
    When cm "a" is annotated with "key" = "value"
    When cm "a" is labelled with "key" = "value"

  Scenario: Forms 7
    When cm "a" is annotated with:
      | key  | value |
      | team | blue  |
    When cm "a" is labelled with:
      | key  | value |
      | team | blue  |

  Scenario: Forms 8
    When cm "a" key "key" is set to "value"

  Scenario: Forms 9
    When cm "a" is restarted

  Scenario: Forms 10
    Then cm "a" has Normal event
    Then cm "a" has Normal event "reason"
    Then cm "a" has Normal event "reason" containing "text"
    Then cm "a" has Normal event containing "text"
    Then cm "a" has Warning event
    Then cm "a" has Warning event "reason"
    Then cm "a" has Warning event "reason" containing "text"
    Then cm "a" has Warning event containing "text"
    Then cm "a" has event
    Then cm "a" has event "reason"
    Then cm "a" has event "reason" containing "text"
    Then cm "a" has event containing "text"

  Scenario: Forms 11
    Then cm "a" has no Normal event
    Then cm "a" has no Normal event "reason"
    Then cm "a" has no Normal event "reason" containing "text"
    Then cm "a" has no Normal event containing "text"
    Then cm "a" has no Warning event
    Then cm "a" has no Warning event "reason"
    Then cm "a" has no Warning event "reason" containing "text"
    Then cm "a" has no Warning event containing "text"
    Then cm "a" has no event
    Then cm "a" has no event "reason"
    Then cm "a" has no event "reason" containing "text"
    Then cm "a" has no event containing "text"

  Scenario: Forms 12
    Then cm "a" has these events in order:
      | reason            | message   |
      | ScalingReplicaSet | Scaled up |

  Scenario: Forms 13
    Given cm "a" field ".data.mode" is remembered as "name"

  Scenario: Forms 14
    Given the digest of cm "a" field ".data.mode" is remembered as "name"
    Given the digest of cm "a" key "key" is remembered as "name"

  Scenario: Forms 15
    Given cm "a" is remembered

  Scenario: Forms 16
    Then cm "a" field ".data.mode" has changed

  Scenario: Forms 17
    Then cm "a" settles

  Scenario: Forms 18
    Then cm "a" annotation "key" is preserved
    Then cm "a" field ".data.mode" is preserved
    Then cm "a" label "key" is preserved

  Scenario: Forms 19
    Then the changes to cm "a" are preserved

  Scenario: Forms 20
    Then cm "a" is unchanged
    Then cm "a" is unchanged except ".a", ".b"
    Then cm "a" is unchanged, except ".a", ".b"

  Scenario: Forms 21
    Then cm "a" field ".data.mode" is unchanged

  Scenario: Forms 22
    Then cm "a" was not recreated

  Scenario: Forms 23
    Then cm "a" rolled out 1 time
    Then cm "a" rolled out 1 times

  Scenario: Forms 24
    Then cm "a" field ".data.mode" consists of ".a", ".b"

  Scenario: Forms 25
    Then cm "a" field ".data.mode" has exactly the key ".a", ".b"
    Then cm "a" field ".data.mode" has exactly the keys ".a", ".b"

  Scenario: Forms 26
    When resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: slow}
      """
    When resources are created:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: slow}
      """

  Scenario: Forms 27
    When file "settings.yaml" is applied
    When file "settings.yaml" is created
    When file "settings.yaml" is deleted
    When file "settings.yaml" is patched

  Scenario: Forms 28
    When cm "a" is recreated with:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: slow}
      """

  Scenario: Forms 29
    When cm "a" is deleted

  Scenario: Forms 30
    Given system "demo" is installed
    Given system "demo" log is marked

  Scenario: Forms 31
    Given system "demo" is installed
    Then system "demo" log contains "text"
    Then system "demo" log contains "text" since the mark

  Scenario: Forms 32
    Given system "demo" is installed
    Then system "demo" log does not contain "text"
    Then system "demo" log does not contain "text" except in lines containing ".a", ".b"
    Then system "demo" log does not contain "text" since the mark
    Then system "demo" log does not contain "text" since the mark except in lines containing ".a", ".b"
    Then system "demo" log does not contain "text" since the mark, except in lines containing ".a", ".b"
    Then system "demo" log does not contain "text", except in lines containing ".a", ".b"

  Scenario: Forms 33
    Then cm "a" container "container" log contains "text"
    Then cm "a" log contains "text"

  Scenario: Forms 34
    Given system "demo" is installed
    Then system "demo" serves "/metrics" containing "text"
    Then system "demo" serves "/metrics" on port 1 containing "text"

  Scenario: Forms 35
    Then cm "a" field ".data.mode" is owned by manager "manager"
    Then cm "a" field ".data.mode" is owned by manager "manager" with operation "Apply"

  Scenario: Forms 36
    Then cm "a" field ".data.mode" is not owned by manager "manager"
    Then cm "a" field ".data.mode" is not owned by manager "manager" with operation "Apply"

  Scenario: Forms 37
    When resources are applied without force:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: web}
      data: {extra: mine}
      """

  Scenario: Forms 38
    Then applying this without force is rejected with "fragment":
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: web}
      data: {text: mine}
      """

  Scenario: Forms 39
    Then ServiceAccount "name" can "get" "secrets"
    Then ServiceAccount "name" can "get" "secrets" cluster-wide
    Then ServiceAccount "name" can "get" "secrets" in "place"
    Then ServiceAccount "name" can "get" "secrets" in namespace "place"
    Then ServiceAccount "name" cannot "get" "secrets"
    Then ServiceAccount "name" cannot "get" "secrets" cluster-wide
    Then ServiceAccount "name" cannot "get" "secrets" in "place"
    Then ServiceAccount "name" cannot "get" "secrets" in namespace "place"
    Then ServiceAccount "name" in namespace "namespace" can "get" "secrets"
    Then ServiceAccount "name" in namespace "namespace" can "get" "secrets" cluster-wide
    Then ServiceAccount "name" in namespace "namespace" can "get" "secrets" in "place"
    Then ServiceAccount "name" in namespace "namespace" can "get" "secrets" in namespace "place"
    Then ServiceAccount "name" in namespace "namespace" cannot "get" "secrets"
    Then ServiceAccount "name" in namespace "namespace" cannot "get" "secrets" cluster-wide
    Then ServiceAccount "name" in namespace "namespace" cannot "get" "secrets" in "place"
    Then ServiceAccount "name" in namespace "namespace" cannot "get" "secrets" in namespace "place"

  Scenario: Forms 40
    Given system "demo" is installed
    Then system "demo" can "get" "secrets"
    Then system "demo" can "get" "secrets" cluster-wide
    Then system "demo" can "get" "secrets" in "place"
    Then system "demo" can "get" "secrets" in namespace "place"
    Then system "demo" cannot "get" "secrets"
    Then system "demo" cannot "get" "secrets" cluster-wide
    Then system "demo" cannot "get" "secrets" in "place"
    Then system "demo" cannot "get" "secrets" in namespace "place"

  Scenario: Forms 41
    Given system "demo" is installed
    When system "demo" loses permission to "get" "secrets"

  Scenario: Forms 42
    Given system "demo" is installed
    When system "demo" regains its permissions

  Scenario: Forms 43
    Given system "demo" is installed
    Then the "plain" manifests of system "demo" do not grant "get" "secrets"
    Then the "plain" manifests of system "demo" do not grant "get" "secrets" cluster-wide
    Then the "plain" manifests of system "demo" grant "get" "secrets"
    Then the "plain" manifests of system "demo" grant "get" "secrets" cluster-wide
    Then the manifests of system "demo" do not grant "get" "secrets"
    Then the manifests of system "demo" do not grant "get" "secrets" cluster-wide
    Then the manifests of system "demo" grant "get" "secrets"
    Then the manifests of system "demo" grant "get" "secrets" cluster-wide

  Scenario: Forms 44
    Given system "demo" is installed
    Then the "plain" manifests of system "demo" hold no cm
    Then the manifests of system "demo" hold no cm

  Scenario: Forms 45
    Given system "demo" is installed
    Then the "plain" manifests of system "demo" match:
      """
      kind: Deployment
      spec: {template: {spec: {serviceAccountName: demo}}}
      """
    Then the manifests of system "demo" match:
      """
      kind: Deployment
      spec: {template: {spec: {serviceAccountName: demo}}}
      """

  Scenario: Forms 46
    Given system "demo" is installed
    Then system "demo" sent 1 "get" request for cm "a"
    Then system "demo" sent 1 "get" request for any cm
    Then system "demo" sent 1 "get" request for any cm in namespace "namespace"
    Then system "demo" sent 1 "get" request for the status of cm "a"
    Then system "demo" sent 1 "get" request for the status of any cm
    Then system "demo" sent 1 "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent 1 "get" requests for cm "a"
    Then system "demo" sent 1 "get" requests for any cm
    Then system "demo" sent 1 "get" requests for any cm in namespace "namespace"
    Then system "demo" sent 1 "get" requests for the status of cm "a"
    Then system "demo" sent 1 "get" requests for the status of any cm
    Then system "demo" sent 1 "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent 1 refused "get" request for cm "a"
    Then system "demo" sent 1 refused "get" request for any cm
    Then system "demo" sent 1 refused "get" request for any cm in namespace "namespace"
    Then system "demo" sent 1 refused "get" request for the status of cm "a"
    Then system "demo" sent 1 refused "get" request for the status of any cm
    Then system "demo" sent 1 refused "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent 1 refused "get" requests for cm "a"
    Then system "demo" sent 1 refused "get" requests for any cm
    Then system "demo" sent 1 refused "get" requests for any cm in namespace "namespace"
    Then system "demo" sent 1 refused "get" requests for the status of cm "a"
    Then system "demo" sent 1 refused "get" requests for the status of any cm
    Then system "demo" sent 1 refused "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent a "get" request for cm "a"
    Then system "demo" sent a "get" request for any cm
    Then system "demo" sent a "get" request for any cm in namespace "namespace"
    Then system "demo" sent a "get" request for the status of cm "a"
    Then system "demo" sent a "get" request for the status of any cm
    Then system "demo" sent a "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent a "get" requests for cm "a"
    Then system "demo" sent a "get" requests for any cm
    Then system "demo" sent a "get" requests for any cm in namespace "namespace"
    Then system "demo" sent a "get" requests for the status of cm "a"
    Then system "demo" sent a "get" requests for the status of any cm
    Then system "demo" sent a "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent a refused "get" request for cm "a"
    Then system "demo" sent a refused "get" request for any cm
    Then system "demo" sent a refused "get" request for any cm in namespace "namespace"
    Then system "demo" sent a refused "get" request for the status of cm "a"
    Then system "demo" sent a refused "get" request for the status of any cm
    Then system "demo" sent a refused "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent a refused "get" requests for cm "a"
    Then system "demo" sent a refused "get" requests for any cm
    Then system "demo" sent a refused "get" requests for any cm in namespace "namespace"
    Then system "demo" sent a refused "get" requests for the status of cm "a"
    Then system "demo" sent a refused "get" requests for the status of any cm
    Then system "demo" sent a refused "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent an "get" request for cm "a"
    Then system "demo" sent an "get" request for any cm
    Then system "demo" sent an "get" request for any cm in namespace "namespace"
    Then system "demo" sent an "get" request for the status of cm "a"
    Then system "demo" sent an "get" request for the status of any cm
    Then system "demo" sent an "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent an "get" requests for cm "a"
    Then system "demo" sent an "get" requests for any cm
    Then system "demo" sent an "get" requests for any cm in namespace "namespace"
    Then system "demo" sent an "get" requests for the status of cm "a"
    Then system "demo" sent an "get" requests for the status of any cm
    Then system "demo" sent an "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent an refused "get" request for cm "a"
    Then system "demo" sent an refused "get" request for any cm
    Then system "demo" sent an refused "get" request for any cm in namespace "namespace"
    Then system "demo" sent an refused "get" request for the status of cm "a"
    Then system "demo" sent an refused "get" request for the status of any cm
    Then system "demo" sent an refused "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent an refused "get" requests for cm "a"
    Then system "demo" sent an refused "get" requests for any cm
    Then system "demo" sent an refused "get" requests for any cm in namespace "namespace"
    Then system "demo" sent an refused "get" requests for the status of cm "a"
    Then system "demo" sent an refused "get" requests for the status of any cm
    Then system "demo" sent an refused "get" requests for the status of any cm in namespace "namespace"

  Scenario: Forms 47
    Given system "demo" is installed
    Then system "demo" sent 1 "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent 1 refused "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent a refused "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" request for the status of any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for any cm matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for the status of cm "a" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for the status of any cm in namespace "namespace" matching:
      """
      kind: ConfigMap
      """
    Then system "demo" sent an refused "get" requests for the status of any cm matching:
      """
      kind: ConfigMap
      """

  Scenario: Forms 48
    Given system "demo" is installed
    Then system "demo" sent no "get" request for cm "a"
    Then system "demo" sent no "get" request for any cm
    Then system "demo" sent no "get" request for any cm in namespace "namespace"
    Then system "demo" sent no "get" request for the status of cm "a"
    Then system "demo" sent no "get" request for the status of any cm
    Then system "demo" sent no "get" request for the status of any cm in namespace "namespace"
    Then system "demo" sent no "get" requests for cm "a"
    Then system "demo" sent no "get" requests for any cm
    Then system "demo" sent no "get" requests for any cm in namespace "namespace"
    Then system "demo" sent no "get" requests for the status of cm "a"
    Then system "demo" sent no "get" requests for the status of any cm
    Then system "demo" sent no "get" requests for the status of any cm in namespace "namespace"
    Then system "demo" sent no write for cm "a"
    Then system "demo" sent no write for any cm
    Then system "demo" sent no write for any cm in namespace "namespace"
    Then system "demo" sent no write for the status of cm "a"
    Then system "demo" sent no write for the status of any cm
    Then system "demo" sent no write for the status of any cm in namespace "namespace"
    Then system "demo" sent no writes for cm "a"
    Then system "demo" sent no writes for any cm
    Then system "demo" sent no writes for any cm in namespace "namespace"
    Then system "demo" sent no writes for the status of cm "a"
    Then system "demo" sent no writes for the status of any cm
    Then system "demo" sent no writes for the status of any cm in namespace "namespace"

  Scenario: Forms 49
    Given system "demo" is installed
    Then system "demo" sent no writes
    Then system "demo" sent no writes at all
    Then system "demo" sent no writes at all except for ".a", ".b"
    Then system "demo" sent no writes at all, except for ".a", ".b"
    Then system "demo" sent no writes except for ".a", ".b"
    Then system "demo" sent no writes, except for ".a", ".b"

  Scenario: Forms 50
    Given system "demo" is installed
    Then system "demo" deleted cm "a" before cm "a"

  Scenario: Forms 51
    Given system "demo" is installed
    Given the requests of system "demo" are counted from now

  Scenario: Forms 52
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

  Scenario: Forms 53
    When file "settings.yaml" is seeded

  Scenario: Forms 54
    When cm "a" is held by a finalizer
    When cm "a" is held by finalizer "finalizer"

  Scenario: Forms 55
    When cm "a" is released
    When cm "a" is released from finalizer "finalizer"

  Scenario: Forms 56
    When cm "a" is given the owner cm "a"

  Scenario: Forms 57
    Given the name of the only cm generated from "prefix" in namespace "namespace" is remembered as "name"
    Given the name of the only cm generated from "prefix" in namespace "namespace" owned by cm "a" is remembered as "name"
    Given the name of the only cm generated from "prefix" is remembered as "name"
    Given the name of the only cm generated from "prefix" owned by cm "a" is remembered as "name"
    Given the name of the only cm in namespace "namespace" is remembered as "name"
    Given the name of the only cm in namespace "namespace" owned by cm "a" is remembered as "name"
    Given the name of the only cm is remembered as "name"
    Given the name of the only cm owned by cm "a" is remembered as "name"

  Scenario: Forms 58
    Given system "demo" is installed
    When system "demo" is reconfigured with env "name" = "value"

  Scenario: Forms 59
    Given system "demo" is installed
    When system "demo" is reconfigured with env:
      | name     | value |
      | GREETING | hello |

  Scenario: Forms 60
    Given system "demo" is installed
    When system "demo" is reconfigured with arg ".a", ".b"
    When system "demo" is reconfigured with args ".a", ".b"

  Scenario: Forms 61
    Then cm "a" exists

  Scenario: Forms 62
    Then cm "a" does not exist

  Scenario: Forms 63
    Then cm "a" is terminating

  Scenario: Forms 64
    Then cm "a" has condition "type" = "True"
    Then cm "a" has condition "type" = "True" and message containing "text"
    Then cm "a" has condition "type" = "True" with message containing "text"
    Then cm "a" has condition "type" = "True" with reason "reason"
    Then cm "a" has condition "type" = "True" with reason "reason" and message containing "text"
    Then cm "a" has condition "type" = "True" with reason "reason" with message containing "text"
    Then cm "a" has condition "type" = "True" with reason "reason", and message containing "text"
    Then cm "a" has condition "type" = "True" with reason "reason", with message containing "text"
    Then cm "a" has condition "type" = "True", and message containing "text"
    Then cm "a" has condition "type" = "True", with message containing "text"

  Scenario: Forms 65
    Then cm "a" has condition "type" = "True" and message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True" with message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True" with reason "reason" and message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True" with reason "reason" with message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True" with reason "reason", and message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True" with reason "reason", with message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True", and message containing:
      """
      has minimum
      availability
      """
    Then cm "a" has condition "type" = "True", with message containing:
      """
      has minimum
      availability
      """

  Scenario: Forms 66
    Then cm "a" has no condition "type"

  Scenario: Forms 67
    Then cm "a" does not match:
      """
      data: {mode: fast}
      """
    Then cm "a" matches exactly:
      """
      data: {mode: fast}
      """
    Then cm "a" matches:
      """
      data: {mode: fast}
      """

  Scenario: Forms 68
    Then the cluster matches:
      """
      kind: ConfigMap
      metadata: {name: settings}
      data: {mode: fast}
      """

  Scenario: Forms 69
    Then the cluster matches file "settings.yaml"

  Scenario: Forms 70
    Then cm "a" satisfies "has(self.data)"

  Scenario: Forms 71
    Then there are 1 cm
    Then there are 1 cm in namespace "namespace"
    Then there are 1 cm in namespace "namespace" owned by cm "a"
    Then there are 1 cm labelled "app=web"
    Then there are 1 cm labelled "app=web" in namespace "namespace"
    Then there are 1 cm labelled "app=web" in namespace "namespace" owned by cm "a"
    Then there are 1 cm labelled "app=web" owned by cm "a"
    Then there are 1 cm owned by cm "a"
    Then there is 1 cm
    Then there is 1 cm in namespace "namespace"
    Then there is 1 cm in namespace "namespace" owned by cm "a"
    Then there is 1 cm labelled "app=web"
    Then there is 1 cm labelled "app=web" in namespace "namespace"
    Then there is 1 cm labelled "app=web" in namespace "namespace" owned by cm "a"
    Then there is 1 cm labelled "app=web" owned by cm "a"
    Then there is 1 cm owned by cm "a"

  Scenario: Forms 72
    Then cm "a" finishes rolling out

  Scenario: Forms 73
    Given system "demo" is installed
    When system "demo" is installed

  Scenario: Forms 74
    Given system "demo" is installed
    When system "demo" is stopped

  Scenario: Forms 75
    Given system "demo" is installed
    When system "demo" is started
    When system "demo" is started without waiting

  Scenario: Forms 76
    Given system "demo" is installed
    When system "demo" is restarted

  Scenario: Forms 77
    Then cm "a" is reconciled

  Scenario: Forms 78
    Then cm "a" is reconciled after setting ".data.mode" to 1

  Scenario: Forms 79
    Then cm "a" field ".data.mode" is repaired after being set to 1

  Scenario: Forms 80
    Then applying this is rejected with "fragment":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}
      """

  Scenario: Forms 81
    Then applying this is accepted:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: good-name}}
      """

  Scenario: Forms 82
    Then the script runs:
      """
      kubectl get configmaps
      """

  Scenario: Forms 83
    When the script runs:
      """
      true
      """
    Then the script output contains "text"

  Scenario: Forms 84
    Then cm "a" field ".data.mode" contains 1
    Then cm "a" field ".data.mode" is 1
    Then cm "a" field ".data.mode" is greater than 1
    Then cm "a" field ".data.mode" is less than 1
    Then cm "a" field ".data.mode" is not 1

  Scenario: Forms 85
    Then cm "a" field ".data.mode" matches "regex"

  Scenario: Forms 86
    Then cm "a" field ".data.mode" is absent

  Scenario: Forms 87
    Then cm "a" has annotation "key" = "value"
    Then cm "a" has label "key" = "value"

  Scenario: Forms 88
    Then cm "a" key "key" is "value"
