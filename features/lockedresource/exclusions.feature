Feature: Excluded fields are set once, then left alone

  Background:
    Given system "lockedresource" is installed

  @id:L14
  Rule: An excluded field is set at creation, and never again

    Scenario: It is there from the start, and survives reconciles
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      Then ConfigMap "settings" key "a" is "rendered"
      And ConfigMap "settings" is remembered
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.a" is unchanged

    Scenario: An edit sticks, and so does a deletion
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data.edited", ".data.deleted":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {edited: rendered, deleted: rendered, b: rendered}
        """
      When ConfigMap "settings" key "edited" is set to "mine"
      And ConfigMap "settings" field ".data.deleted" is removed
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved

    Scenario: It is not added to an object that exists already
      Given resources are created:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: earlier}
        """
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      Then ConfigMap "settings" key "b" is "rendered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.a" is absent

  @id:L15 @requires:server-side-apply
  Rule: Shortly after creation, the operator stops owning an excluded field

    Scenario: The replicas are released, and do not fall back to their default
      # Being paused, it starts no pods.
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: "${NAMESPACE}"}
        spec:
          replicas: 3
          paused: true
          minReadySeconds: 5
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: app, image: "example.com/gherkube/idle:dev"}]
        """
      Then Deployment "web" field ".spec.replicas" is not owned by manager "lockedresourcecontroller"
      And Deployment "web" field ".spec.minReadySeconds" is repaired after being set to 9
      And Deployment "web" field ".spec.replicas" is 3

  @id:L16
  Rule: With the metadata excluded, labels stay as they are

    Scenario: Rendered, foreign and tampered labels
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}", labels: {kept: rendered, edited: rendered}}
        data: {b: rendered}
        """
      When ConfigMap "settings" is labelled with:
        | key     | value |
        | edited  | mine  |
        | foreign | mine  |
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved
      And ConfigMap "settings" has label "kept" = "rendered"

  @id:L17
  Rule: Excluding a key leaves its siblings enforced

    Scenario: Across a restart and repeated tampering
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      And ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"
      When ConfigMap "settings" key "a" is set to "mine"
      And system "lockedresource" is stopped
      And ConfigMap "settings" key "b" is set to "tampered"
      And system "lockedresource" is started
      Then ConfigMap "settings" key "b" is "rendered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.a" is preserved

  @id:L18 @requires:server-side-apply
  Rule: Excluding a child of an atomic map releases the whole map

    Scenario: Every key of a node selector survives, also a restart
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".spec.template.spec.nodeSelector.zone":
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: "${NAMESPACE}"}
        spec:
          replicas: 0
          minReadySeconds: 5
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              nodeSelector: {zone: east, disk: ssd}
              containers: [{name: app, image: "example.com/gherkube/idle:dev"}]
        """
      And Deployment "web" field ".spec.template.spec.nodeSelector" is not owned by manager "lockedresourcecontroller"
      And Deployment "web" field ".spec.minReadySeconds" is repaired after being set to 9
      And Deployment "web" is remembered
      When system "lockedresource" is restarted
      Then Deployment "web" field ".spec.minReadySeconds" is repaired after being set to 9
      And Deployment "web" field ".spec.template.spec.nodeSelector" is unchanged
      And Deployment "web" field ".spec.template.spec.nodeSelector" has exactly the keys "zone", "disk"

    Scenario: The siblings in a Service's selector are no longer enforced
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".spec.selector.track":
        """
        apiVersion: v1
        kind: Service
        metadata: {name: web, namespace: "${NAMESPACE}"}
        spec:
          clusterIP: None
          selector: {app: web, track: stable}
          publishNotReadyAddresses: true
        """
      And Service "web" field ".spec.selector.app" is not owned by manager "lockedresourcecontroller"
      When Service "web" field ".spec.selector.app" is set to "mine"
      And Service "web" field ".spec.publishNotReadyAddresses" is repaired after being set to false
      Then Service "web" field ".spec.selector.app" is preserved
      And Service "web" field ".spec.selector.track" is "stable"

  @id:L19 @requires:server-side-apply
  Rule: An index into an atomic list releases the whole list

    Scenario: Every rule of a Role stays, and none is enforced
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".rules[0]":
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader, namespace: "${NAMESPACE}"}
        rules:
          - {apiGroups: [""], resources: [pods], verbs: [get]}
          - {apiGroups: [""], resources: [services], verbs: [get]}
        """
      And Role "reader" field ".rules" is not owned by manager "lockedresourcecontroller"
      And Role "reader" field ".rules[*].resources[*]" consists of "pods", "services"
      When Role "reader" field ".rules[1].verbs[0]" is set to "list"
      Then Role "reader" is applied again after a poke
      And the changes to Role "reader" are preserved
      And Role "reader" field ".rules[*].resources[*]" consists of "pods", "services"

  @id:L20 @requires:server-side-apply
  Rule: An index into a keyed list releases the whole list

    Scenario: Both containers stay, and the fields outside stay enforced
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".spec.template.spec.containers[0].image":
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: "${NAMESPACE}"}
        spec:
          replicas: 0
          minReadySeconds: 5
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - {name: app, image: "example.com/gherkube/idle:dev"}
                - {name: helper, image: "example.com/gherkube/idle:dev"}
        """
      And Deployment "web" field ".spec.template.spec.containers" is not owned by manager "lockedresourcecontroller"
      And for 0.5 seconds, Deployment "web" field ".spec.template.spec.containers" is not owned by manager "lockedresourcecontroller"
      When Deployment "web" field ".spec.template.spec.containers[1].image" is set to "example.com/gherkube/idle:mine"
      And Deployment "web" field ".spec.minReadySeconds" is repaired after being set to 9
      Then the changes to Deployment "web" are preserved
      And Deployment "web" field ".spec.template.spec.containers[*].name" consists of "app", "helper"

  @id:L21
  Rule: An edit of the exclusions alone takes effect at once, on the same object

    Background:
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered, c: rendered}
        """
      And ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"
      And ConfigMap "settings" is remembered

    Scenario: Removing an exclusion restores the rendered value
      Given ConfigMap "settings" key "a" is set to "mine"
      When the exclusions of TemplatedEnforcingCRD "lock" are set to ".metadata"
      Then ConfigMap "settings" key "a" is "rendered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" was not recreated
      And system "lockedresource" has not restarted

    Scenario: Adding an exclusion keeps the current value, and frees it
      When the exclusions of TemplatedEnforcingCRD "lock" are set to ".data.a", ".data.c"
      Then ConfigMap "settings" field ".data.c" is not owned by manager "lockedresourcecontroller"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.c" is unchanged
      When ConfigMap "settings" key "c" is set to "mine"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then ConfigMap "settings" field ".data.c" is preserved

  @id:L22 @requires:server-side-apply
  Rule: A release that races another write is refused and retried

    # The racer is a webhook. It holds the first release, and meanwhile sets the key "raced".
    Background:
      Given system "racer" is installed
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}", labels: {example.com/race: release}}
        data: {a: rendered, b: rendered}
        """
      Then ConfigMap "settings" key "raced" is "yes"
      And ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"

    Scenario: The other writer's ownership survives
      Then ConfigMap "settings" field ".data.raced" is owned by manager "racer"
      And ConfigMap "settings" key "a" is "rendered"

    Scenario: The release names the version that it read
      Then system "lockedresource" sent a refused "patch" request for ConfigMap "settings" matching:
        """
        - {op: replace, path: /metadata/managedFields}
        - {op: replace, path: /metadata/resourceVersion}
        """

  @id:L23 @requires:server-side-apply
  Rule: While admission refuses the dry run, nothing is released or applied

    Scenario: The refusal is reported, and enforcement begins once it ends
      Given file "no-dry-runs.yaml" is applied
      And applying this is rejected with "no dry runs here":
        """
        {apiVersion: v1, kind: ConfigMap, metadata: {name: probe}, data: {tried: "yes"}}
        """
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      Then TemplatedEnforcingCRD "lock" reports ReconcileError for ConfigMap "settings", saying "no dry runs here"
      When ConfigMap "settings" key "b" is set to "tampered"
      # A pass that fails leaves nothing to wait for.
      Then for 0.5 seconds, ConfigMap "settings" field ".data.b" is preserved
      And ConfigMap "settings" field ".data.a" is owned by manager "lockedresourcecontroller"
      When ValidatingAdmissionPolicyBinding "no-dry-runs-${ID}" is deleted
      Then ConfigMap "settings" key "b" is "rendered"
      And ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "settings"
