Feature: The operator owns what it renders, and nothing else

  Background:
    Given system "lockedresource" is installed

  @id:L7 @requires:server-side-apply
  Rule: The enforcer owns the rendered fields that are not excluded

    Scenario: By server-side apply, also after a repair
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      Then ConfigMap "settings" field ".data.b" is owned by manager "lockedresourcecontroller" with operation "Apply"
      And ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"
      And as manager "intruder", ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.b" is owned by manager "lockedresourcecontroller" with operation "Apply"
      And ConfigMap "settings" field ".data.b" is not owned by manager "intruder"

  @id:L8
  Rule: A field that is no longer rendered is removed, unless another manager shares it

    Background:
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {kept: rendered, dropped: rendered, shared: rendered}
        """
      And ConfigMap "settings" key "dropped" is "rendered"

    Scenario: Fields that only the enforcer owns
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {kept: changed}
        """
      Then ConfigMap "settings" key "kept" is "changed"
      And ConfigMap "settings" field ".data" has exactly the key "kept"

    Scenario: A field that another manager has applied too
      Given as manager "colleague", resources are applied without force:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {shared: rendered}
        """
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {kept: rendered}
        """
      Then ConfigMap "settings" field ".data" has exactly the keys "kept", "shared"
      And ConfigMap "settings" field ".data.shared" is owned by manager "colleague"
      And ConfigMap "settings" field ".data.shared" is not owned by manager "lockedresourcecontroller"

  @id:L9
  Rule: Zero is a value like any other

    Scenario: A quota of zero comes and goes with its conditional
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ResourceQuota
        metadata: {name: limits, namespace: "{{ .Namespace }}"}
        spec:
          hard:
            pods: "5"
            {{- if eq (index .Labels "tier") "free" }}
            services.loadbalancers: "0"
            {{- end }}
        """
      And ResourceQuota "limits" field ".spec.hard" has exactly the key "pods"
      When TemplatedEnforcingCRD "lock" is labelled with "tier" = "free"
      Then ResourceQuota "limits" field ".spec.hard['services.loadbalancers']" is "0"
      When TemplatedEnforcingCRD "lock" is labelled with "tier" = "paid"
      Then ResourceQuota "limits" field ".spec.hard" has exactly the key "pods"

  @id:L10
  Rule: Other managers' fields survive

    Scenario: A data key and a label
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: rendered}
        """
      When as manager "colleague", ConfigMap "settings" key "extra" is set to "mine"
      And as manager "colleague", ConfigMap "settings" is labelled with "team" = "blue"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved
      And ConfigMap "settings" field ".data.extra" is owned by manager "colleague"

    Scenario: An injected sidecar
      Given TemplatedEnforcingCRD "lock" enforces:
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
              containers: [{name: app, image: "example.com/gherkube/idle:dev"}]
        """
      And Deployment "web" exists
      When as manager "injector", resources are applied without force:
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              containers: [{name: sidecar, image: "example.com/gherkube/idle:dev"}]
        """
      And Deployment "web" field ".spec.minReadySeconds" is repaired after being set to 9
      Then the changes to Deployment "web" are preserved
      And Deployment "web" field ".spec.template.spec.containers[*].name" consists of "app", "sidecar"
      And Deployment "web" field ".spec.template.spec.containers[?(@.name=='sidecar')]" is owned by manager "injector"
      And Deployment "web" field ".spec.template.spec.containers[?(@.name=='app')]" is owned by manager "lockedresourcecontroller"

  @id:L11
  Rule: An idle reconcile changes nothing

    Background:
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: rendered}
        """
      And TemplatedEnforcingCRD "lock" reports ReconcileSuccess for ConfigMap "settings"

    Scenario: The object's version stays, although the operator is watching it
      When ConfigMap "settings" is annotated with "poke" = "1"
      And ConfigMap "settings" is remembered
      Then for 0.3 seconds, ConfigMap "settings" field ".metadata.resourceVersion" is unchanged
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".metadata.annotations" has exactly the key "poke"

    @requires:server-side-apply
    Scenario: The apply is sent all the same
      When ConfigMap "settings" is applied again after a poke, without a change
      Then TemplatedEnforcingCRD "lock" reports nothing but success for ConfigMap "settings"

  @id:L12
  Rule: A restart of the operator changes nothing

    Scenario: Objects keep their uid and version, and no error is logged
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: Role
          metadata: {name: reader, namespace: "${NAMESPACE}"}
          rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings, namespace: "${NAMESPACE}"}
          data: {b: rendered}
        """
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And Role "reader" is remembered
      And ConfigMap "settings" is remembered
      And system "lockedresource" log is marked
      When system "lockedresource" is restarted
      Then ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" is unchanged
      And Role "reader" field ".metadata.resourceVersion" is unchanged
      And Role "reader" was not recreated
      And system "lockedresource" log does not contain "ERROR" since the mark, except in lines containing "the object has been modified"

  @id:L13
  Rule: An atomic list is enforced whole

    Background:
      Given TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader, namespace: "${NAMESPACE}"}
        rules:
          - {apiGroups: [""], resources: [pods], verbs: [get]}
          - {apiGroups: [""], resources: [services], verbs: [get]}
        """
      And Role "reader" exists

    Scenario: An added element is reverted
      When Role "reader" is patched with:
        """
        - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [secrets], verbs: [get]}}
        """
      Then Role "reader" field ".rules[*].resources[*]" consists of "pods", "services"

    Scenario: An element that is no longer rendered is removed
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader, namespace: "${NAMESPACE}"}
        rules:
          - {apiGroups: [""], resources: [pods], verbs: [get]}
        """
      Then Role "reader" field ".rules[*].resources[*]" consists of "pods"
