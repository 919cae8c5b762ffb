Feature: The life cycle of locked objects

  Background:
    Given system "lockedresource" is installed

  @id:L1
  Rule: Declared objects are created, and success is reported

    Scenario: A template is rendered over its parent
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ .Name }}-settings
          namespace: {{ .Namespace }}
        data:
          parent: {{ .Name }}
        """
      Then ConfigMap "lock-settings" key "parent" is "lock"
      And ConfigMap "lock-settings" field ".metadata.ownerReferences" is absent
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "lock-settings"

    Scenario: A template yields a list
      When TemplatedEnforcingCRD "lock" enforces:
        """
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: "{{ .Namespace }}"}
        - apiVersion: v1
          kind: ServiceAccount
          metadata: {name: worker, namespace: "{{ .Namespace }}"}
        """
      Then ConfigMap "settings" exists
      And ServiceAccount "worker" exists
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ServiceAccount "worker"

    Scenario: An EnforcingCRD declares objects as they stand
      When file "two-objects.yaml" is applied
      Then ConfigMap "first" key "b" is "rendered"
      And ConfigMap "second" key "b" is "rendered"
      And EnforcingCRD "lock" reports ReconcileSuccess
      And EnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "second"

  @id:L2
  Rule: The default exclusions and a finalizer are written into the parent

    Scenario: The defaults join the parent's own exclusions, and come back when removed
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      And TemplatedEnforcingCRD "lock" field ".spec.templates[0].excludedPaths" consists of ".data.a", ".metadata", ".status", ".spec.replicas"
      When the exclusions of TemplatedEnforcingCRD "lock" are set to ".data.b"
      Then TemplatedEnforcingCRD "lock" field ".spec.templates[0].excludedPaths" consists of ".data.b", ".metadata", ".status", ".spec.replicas"

    Scenario: Every entry gets them
      When file "two-objects.yaml" is applied
      Then EnforcingCRD "lock" field ".spec.resources[0].excludedPaths" consists of ".metadata", ".status", ".spec.replicas"
      And EnforcingCRD "lock" field ".spec.resources[1].excludedPaths" consists of ".metadata", ".status", ".spec.replicas"

    Scenario: Only a parent with entries has the finalizer
      Given file "two-objects.yaml" is applied
      And EnforcingCRD "lock" field ".metadata.finalizers" consists of "MyCRD_controller"
      When resources are applied:
        """
        apiVersion: operator-utils.example.io/v1alpha1
        kind: EnforcingCRD
        metadata: {name: empty}
        spec: {resources: []}
        """
      Then EnforcingCRD "empty" reports ReconcileSuccess
      And EnforcingCRD "empty" field ".metadata.finalizers" is absent

    @static
    Scenario: The exclusions are a set
      Then applying this is rejected with "duplicate entries":
        """
        apiVersion: operator-utils.example.io/v1alpha1
        kind: TemplatedEnforcingCRD
        metadata: {name: lock}
        spec:
          templates: [{objectTemplate: "", excludedPaths: [.status, .status]}]
        """

  @id:L3
  Rule: An enforced field is restored

    Background:
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "settings"

    Scenario: A changed field, time after time
      When as manager "intruder", ConfigMap "settings" key "b" is set to "tampered"
      Then ConfigMap "settings" key "b" is "rendered"
      And as manager "intruder", ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"

    Scenario: A removed field
      When ConfigMap "settings" field ".data.b" is removed
      Then ConfigMap "settings" key "b" is "rendered"

    @requires:server-side-apply
    Scenario: An unforced apply is turned away, and a forced one undone
      Given as manager "intruder", applying this without force is rejected with "conflict with \"lockedresourcecontroller\"":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: tampered}
        """
      When as manager "intruder", resources are applied:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: tampered}
        """
      Then ConfigMap "settings" key "b" is "rendered"

  @id:L4
  Rule: A deleted object is recreated, unless its namespace is terminating

    Scenario: It comes back with its excluded fields
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}", labels: {team: blue}}
        data: {a: rendered, b: rendered}
        """
      And ConfigMap "settings" key "a" is set to "mine"
      And ConfigMap "settings" is remembered
      When ConfigMap "settings" is deleted
      Then ConfigMap "settings" field ".metadata.uid" has changed
      And ConfigMap "settings" matches:
        """
        metadata: {labels: {team: blue}}
        data: {a: rendered, b: rendered}
        """

    Scenario: In a terminating namespace, the operator does not even try
      Given resources are created:
        """
        {apiVersion: v1, kind: Namespace, metadata: {name: "going-${ID}"}}
        """
      And TemplatedEnforcingCRD "lock" enforces:
        """
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: doomed, namespace: "going-${ID}"}
          data: {b: rendered}
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: "${NAMESPACE}"}
          data: {b: rendered}
        """
      And ConfigMap "doomed" in namespace "going-${ID}" field ".data.b" is repaired after being set to "tampered"
      When Namespace "going-${ID}" is deleted
      And ConfigMap "doomed" in namespace "going-${ID}" is deleted
      Then ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      # The server would refuse the attempt, and that would show as an error.
      And for 0.3 seconds, TemplatedEnforcingCRD "lock" reports nothing but success for ConfigMap "doomed" in namespace "going-${ID}"
      And ConfigMap "doomed" in namespace "going-${ID}" does not exist

  @id:L5
  Rule: Objects go with their entries

    Background:
      Given file "two-objects.yaml" is applied
      And ConfigMap "first" is remembered
      And ConfigMap "second" exists

    Scenario: Removing an entry deletes that object only
      When EnforcingCRD "lock" field ".spec.resources[1]" is removed
      Then ConfigMap "second" does not exist
      And ConfigMap "first" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "first" was not recreated

    Scenario: Deleting the parent deletes all its objects
      When EnforcingCRD "lock" is deleted
      Then EnforcingCRD "lock" does not exist
      And ConfigMap "first" does not exist
      And ConfigMap "second" does not exist

  @id:L6
  Rule: An invalid entry is reported

    Scenario Outline: <problem> fails the parent
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: <kind>
        metadata: <metadata>
        """
      Then TemplatedEnforcingCRD "lock" reports ReconcileError, saying "<message>"
      And TemplatedEnforcingCRD "lock" has Warning event "ProcessingError" containing "<message>"

      Examples:
        | problem             | kind      | metadata                                    | message                                       |
        | A missing namespace | ConfigMap | {name: settings}                            | namespaced resources must specify a namespace |
        | An unknown kind     | Gadget    | {name: settings, namespace: "${NAMESPACE}"} | not defined                                   |

    Scenario: The server's refusal fails that object only
      When TemplatedEnforcingCRD "lock" enforces:
        """
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: UPPERCASE, namespace: "${NAMESPACE}"}
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: "${NAMESPACE}"}
          data: {b: rendered}
        """
      Then TemplatedEnforcingCRD "lock" reports ReconcileError for ConfigMap "UPPERCASE", saying "is invalid"
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "settings"
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
