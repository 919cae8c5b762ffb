Feature: Who owns a field, and who writes

  Background:
    Given as manager "first", resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {a: x, a.b: x, "0": x, "-1": x, shared: x}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            nodeSelector: {zone: east}
            containers: [{name: app, image: app, args: [one, two], ports: [containerPort: 80]}]
      """
    And as manager "second", resources are applied without force:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {shared: x, b: x}}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {template: {spec: {containers: [{name: sidecar, image: sidecar}]}}}
      """

  Scenario: Dotted, numeric and shared keys
    When as manager "editor", ConfigMap "settings" key "0" is set to "edited"
    Then ConfigMap "settings" field ".data['a.b']" is owned by manager "first" with operation "Apply"
    And ConfigMap "settings" field ".data.a\.b" is not owned by manager "second"
    And ConfigMap "settings" field ".data['0']" is owned by manager "editor" with operation "Update"
    And ConfigMap "settings" field ".data['0']" is not owned by manager "editor" with operation "Apply"
    And ConfigMap "settings" field ".data['0']" is not owned by manager "first"
    And ConfigMap "settings" field ".data['-1']" is owned by manager "first"
    And ConfigMap "settings" field ".data.shared" is owned by manager "first"
    And for 0.1 seconds, ConfigMap "settings" field ".data.shared" is owned by manager "second"

  Scenario: Keyed lists, and atomic lists and maps
    Then Deployment "web" field ".spec.template.spec.containers[?(@.name=='sidecar')]" is owned by manager "second"
    And Deployment "web" field ".spec.template.spec.containers[?(@.name=='sidecar')].image" is not owned by manager "first"
    And Deployment "web" field ".spec.template.spec.containers[?(@.name=='app')].ports[0].containerPort" is owned by manager "first"
    And Deployment "web" field ".spec.template.spec.containers[?(@.name=='app')].args[1]" is owned by manager "first"
    And Deployment "web" field ".spec.template.spec.containers[*].imagePullPolicy" is not owned by manager "first"
    And Deployment "web" field ".spec.template.spec.nodeSelector.zone" is owned by manager "first"
    And Deployment "web" field ".status" is owned by manager "kube-controller-manager"

  # says: .data.b: expected the owner "first", but it is owned by "second" (Apply)
  Scenario: Another manager's field
    Then within 0.2 seconds, ConfigMap "settings" field ".data.b" is owned by manager "first"

  # says: expected the owner "first" (Update), but it is owned by "first" (Apply)
  Scenario: Another operation
    Then within 0.2 seconds, ConfigMap "settings" field ".data.a" is owned by manager "first" with operation "Update"

  # says: but it is owned by nobody
  Scenario: A default
    Then within 0.2 seconds, Deployment "web" field ".spec.revisionHistoryLimit" is owned by manager "first"

  # says: parts of it are owned by "second" (Apply) instead
  Scenario: A list of which another manager owns an item
    Then within 0.2 seconds, Deployment "web" field ".spec.template.spec.containers" is owned by manager "first"

  # says: expected no ownership by "second", but it is owned by "first" (Apply), "second" (Apply)
  Scenario: A map of which the manager owns a part
    Then within 0.2 seconds, ConfigMap "settings" field ".data" is not owned by manager "second"

  # says: expected no ownership by "First"
  Scenario: A child of an atomic map, and a manager in the wrong case
    Then within 0.2 seconds, Deployment "web" field ".spec.template.spec.nodeSelector.zone" is not owned by manager "First"

  # says: found nothing
  Scenario: A missing child of an owned atomic map is not owned
    Then within 0.2 seconds, Deployment "web" field ".spec.template.spec.nodeSelector.disk" is owned by manager "first"

  # says: found nothing
  Scenario: A misspelt field proves nothing
    Then within 0.2 seconds, ConfigMap "settings" field ".data.typo" is not owned by manager "first"

  # says: The server tracks no owner of .metadata.name
  Scenario: A field that never has an owner
    Then ConfigMap "settings" field ".metadata.name" is not owned by manager "first"

  # says: There is no operation "apply", only Apply and Update
  Scenario: An unknown operation
    Then ConfigMap "settings" field ".data.a" is not owned by manager "first" with operation "apply"

  Scenario: An unforced apply conflicts, and a forced one takes the field
    Then as manager "second", applying this without force is rejected with "conflict with \"first\"":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: taken}}
      """
    When as manager "second", resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: taken}}
      """
    Then ConfigMap "settings" field ".data.a" is not owned by manager "first"

  # says: conflict with "first": .data.a
  Scenario: An unforced apply of another manager's field
    When resources are applied without force:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: taken}}
      """

  # says: ConfigMap "settings" is accepted
  Scenario: A manager does not conflict with itself
    Then within 0.2 seconds, as manager "first", applying this without force is rejected with "conflict":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: changed}}
      """

  Scenario: Every kind of write takes the manager, for its own step only
    When as manager "creator", resources are created:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: x}}
      """
    And as manager "patcher", ConfigMap "other" is patched with:
      """
      [{op: add, path: /data/b, value: x}]
      """
    And as manager "labeller", ConfigMap "other" is labelled with "team" = "blue"
    And ConfigMap "other" key "c" is set to "x"
    Then ConfigMap "other" field ".data.a" is owned by manager "creator" with operation "Update"
    And ConfigMap "other" field ".data.b" is owned by manager "patcher"
    And ConfigMap "other" field ".metadata.labels.team" is owned by manager "labeller"
    And ConfigMap "other" field ".data.c" is not owned by manager "labeller"

  Scenario: A user and a ServiceAccount write with their own grants
    Given resources are applied:
      """
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: editor}
      rules: [{apiGroups: [""], resources: [configmaps], verbs: [patch]}]
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: editor}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: editor}
      subjects: [{kind: User, name: ada}, {kind: ServiceAccount, name: robot}]
      """
    And as user "ada", applying this is accepted:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """
    When as user "ada", as manager "by-ada", ConfigMap "settings" key "a" is set to "ada"
    And as ServiceAccount "robot", ConfigMap "settings" key "b" is set to "robot"
    Then ConfigMap "settings" field ".data.a" is owned by manager "by-ada"
    And ConfigMap "settings" key "b" is "robot"
    And as ServiceAccount "default" in namespace "default", applying this is rejected with "User \"system:serviceaccount:default:default\" cannot patch":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
      """

  # says: User "ada" cannot patch
  Scenario: A user without a grant
    When as user "ada", ConfigMap "settings" key "a" is set to "ada"

  # says: :default" cannot delete
  Scenario: A ServiceAccount without a grant
    When as ServiceAccount "default", ConfigMap "settings" is deleted

  Scenario: Lists and maps as sets
    Then Deployment "web" field ".spec.template.spec.containers[*].name" consists of "sidecar", "app"
    And Deployment "web" field ".spec.template.spec.containers[?(@.name=='app')].args" consists of "two" and "one"
    And ConfigMap "settings" field ".data" has exactly the keys "shared", "0", "-1", "b", "a", "a.b"

  # says: expected in any order ["app"], found
  Scenario: A list with one more member
    Then within 0.2 seconds, Deployment "web" field ".spec.template.spec.containers[*].name" consists of "app"

  # says: .data.a is a string, but the check compares it with a list
  Scenario: A string is no list
    Then within 0.2 seconds, ConfigMap "settings" field ".data.a" consists of "x"

  # says: it lacks "disk"; it also has "zone"
  Scenario: A map with other keys
    Then within 0.2 seconds, Deployment "web" field ".spec.template.spec.nodeSelector" has exactly the key "disk"

  Rule: A Secret that was applied with stringData

    Background:
      Given as manager "first", resources are applied:
        """
        {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {pin: "1"}}
        """

    # says: it is owned by "first"
    Scenario: Its manager owns the key
      Then within 0.2 seconds, Secret "login" field ".data.pin" is not owned by manager "first"

    Scenario: Until another writes it
      When as manager "second", Secret "login" key "pin" is set to "2"
      Then Secret "login" field ".data.pin" is not owned by manager "first"
