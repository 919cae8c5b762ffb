Feature: Migration from merge patches, and diagnostics

  Background:
    Given system "lockedresource" is installed

  @id:L27 @requires:server-side-apply
  Rule: By default, the entry of an earlier version's manager is left alone

    Scenario: Its stale field survives while the rendered one is enforced
      Given as manager "manager", resources are created:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {stale: earlier, b: earlier}
        """
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {b: rendered}
        """
      Then ConfigMap "settings" key "b" is "rendered"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And ConfigMap "settings" field ".data.stale" is preserved
      And ConfigMap "settings" field ".data.stale" is owned by manager "manager" with operation "Update"

  @id:L28 @requires:server-side-apply @requires:legacy-fold
  Rule: A listed legacy manager's entry is folded into the enforcer's

    Scenario: The entry and its stale field vanish, the labels stay, and then nothing is written
      Given system "lockedresource" is reconfigured with env "LEGACY_FIELD_MANAGERS" = "manager"
      And as manager "manager", resources are created:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}", labels: {team: blue}}
        data: {stale: earlier, b: rendered}
        """
      When TemplatedEnforcingCRD "lock" enforces:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}", labels: {team: blue}}
        data: {b: rendered}
        """
      Then ConfigMap "settings" field ".data" has exactly the key "b"
      And ConfigMap "settings" field ".metadata.managedFields[*].manager" consists of "lockedresourcecontroller"
      And ConfigMap "settings" has label "team" = "blue"
      And ConfigMap "settings" is applied again after a poke, without a change
      # The accepted risk: the fold cannot tell another writer of that name from the earlier version.
      When as manager "manager", ConfigMap "settings" key "namesake" is set to "mine"
      Then ConfigMap "settings" field ".data" has exactly the key "b"

  @id:L29
  Rule: Parents that share a template each get their own rendering

    Scenario: Four parents, created together
      When file "four-parents.yaml" is applied
      Then ConfigMap "north" key "parent" is "north"
      And ConfigMap "east" key "parent" is "east"
      And ConfigMap "south" key "parent" is "south"
      And ConfigMap "west" key "parent" is "west"
      And ConfigMap "west" field ".data.parent" is repaired after being set to "north"
      And system "lockedresource" has not restarted

  @id:L30 @requires:server-side-apply
  Rule: The debug log says "NOT equal" only when the apply changed something

    Scenario: A release is no change, and a repair is one
      When TemplatedEnforcingCRD "lock" enforces, excluding ".data.a":
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: "${NAMESPACE}"}
        data: {a: rendered, b: rendered}
        """
      Then ConfigMap "settings" field ".data.a" is not owned by manager "lockedresourcecontroller"
      And system "lockedresource" log contains "resources are equal"
      # A repair as evidence would log the very line.
      And for 0.2 seconds, system "lockedresource" log does not contain "resources are NOT equal"
      And ConfigMap "settings" field ".data.b" is repaired after being set to "tampered"
      And system "lockedresource" log contains "resources are NOT equal"
