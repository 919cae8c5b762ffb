Feature: The syntax of excluded paths

  Background:
    Given system "lockedresource" is installed

  @id:L24
  Rule: Paths are written with dots, brackets or as JSON pointers

    Scenario Outline: <path> excludes one key
      When TemplatedEnforcingCRD "lock" enforces, excluding "<path>":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, a.b: rendered, b: rendered}
        """
      Then ConfigMap "settings" field ".data['<key>']" is not owned by manager "lockedresourcecontroller"
      When ConfigMap "settings" key "<key>" is set to "mine"
      And ConfigMap "settings" field ".data['<sibling>']" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved

      Examples:
        | path         | key | sibling |
        | .data.a      | a   | a.b     |
        | $.data.a     | a   | a.b     |
        | .data['a.b'] | a.b | a       |

      @requires:server-side-apply
      Examples: Only the proposed enforcer reads pointers
        | path      | key | sibling |
        | /data/a.b | a.b | a       |

    Scenario: Double quotes serve as well as single ones
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data[\"a.b\"]":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, a.b: rendered}
        """
      Then ConfigMap "settings" field ".data['a.b']" is not owned by manager "lockedresourcecontroller"
      When ConfigMap "settings" key "a.b" is set to "mine"
      And ConfigMap "settings" field ".data.a" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved

    @requires:server-side-apply
    Scenario: A pointer escapes tildes and slashes
      When TemplatedEnforcingCRD "lock" enforces, excluding "/parameters/a~0b", "/parameters/a~1b":
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: "disks-${ID}"}
        provisioner: example.com/none
        parameters: {"a~b": rendered, "a/b": rendered, a: rendered}
        """
      Then StorageClass "disks-${ID}" field ".parameters['a~b']" is not owned by manager "lockedresourcecontroller"
      And StorageClass "disks-${ID}" field ".parameters['a/b']" is not owned by manager "lockedresourcecontroller"
      And StorageClass "disks-${ID}" field ".parameters.a" is owned by manager "lockedresourcecontroller"

    @requires:server-side-apply
    Scenario: An index may have several digits
      When TemplatedEnforcingCRD "lock" enforces, excluding ".rules[10]":
        """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader, namespace: "${NAMESPACE}"}
        rules:
          - {apiGroups: [""], resources: [pods], verbs: [get]}
        """
      Then Role "reader" field ".rules" is not owned by manager "lockedresourcecontroller"
      And TemplatedEnforcingCRD "lock" reports nothing but success for Role "reader"

    Scenario: Absent and unrooted paths exclude nothing
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.missing", ".nowhere.b", "data.b":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: rendered}
        """
      Then ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And TemplatedEnforcingCRD "lock" reports nothing but success for ConfigMap "settings"

  @id:L25
  Rule: A quoted number is a key, and a bare one an index

    Scenario Outline: .data['<key>'] excludes one key
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data['<key>']":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {"0": rendered, "-1": rendered, b: rendered}
        """
      Then ConfigMap "settings" field ".data['<key>']" is not owned by manager "lockedresourcecontroller"
      When ConfigMap "settings" key "<key>" is set to "mine"
      And ConfigMap "settings" field ".data['<sibling>']" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      Then the changes to ConfigMap "settings" are preserved

      Examples:
        | key | sibling |
        | 0   | -1      |
        | -1  | 0       |

    @requires:server-side-apply
    Scenario Outline: <path> releases all of the data
      When TemplatedEnforcingCRD "lock" enforces, excluding "<path>":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {"0": rendered, b: rendered}
        binaryData: {probe: AAAA}
        """
      Then ConfigMap "settings" field ".data" is not owned by manager "lockedresourcecontroller"
      When ConfigMap "settings" key "b" is set to "mine"
      And ConfigMap "settings" field ".binaryData.probe" is repaired after being set to "BBBB"
      Then the changes to ConfigMap "settings" are preserved
      And ConfigMap "settings" key "0" is "rendered"

      Examples:
        | path     |
        | .data[0] |
        | .data.0  |
        | /data/0  |

  @id:L26 @requires:server-side-apply
  Rule: With a malformed path, the object is created but not enforced

    Scenario Outline: "<path>" is reported
      When TemplatedEnforcingCRD "lock" enforces, excluding "<path>":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: rendered}
        """
      Then ConfigMap "settings" key "b" is "rendered"
      And TemplatedEnforcingCRD "lock" reports ReconcileError for ConfigMap "settings", saying "<path>", "<fragment>"

      Examples:
        | path       | fragment                     |
        | .rules[-1] | negative index               |
        | .rules.-1  | negative index               |
        | /rules/-1  | negative index               |
        | .data[     | malformed bracket expression |
        | .data[0]x  | malformed bracket expression |
        | .data.     | empty segment                |
        | .data..a   | empty segment                |
        | .          | names no field               |
        | $          | names no field               |

    Scenario: Tampering stays until the path is fixed
      Given TemplatedEnforcingCRD "lock" enforces, excluding ".data..a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      When ConfigMap "settings" key "b" is set to "tampered"
      # A pass that fails leaves nothing to wait for.
      Then for 0.5 seconds, ConfigMap "settings" field ".data.b" is preserved
      When the exclusions of TemplatedEnforcingCRD "lock" are set to ".data.a"
      Then ConfigMap "settings" key "b" is "rendered"
