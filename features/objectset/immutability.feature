Feature: The content of a ClusterObjectSet's phases cannot be swapped

  An immutable Secret can still be deleted and created again. The recorded digests expose that.
  Secrets are not watched, so each scenario annotates the set to have it looked at again.

  Background:
    Given system "olm" is installed
    And file "installer.yaml" is applied
    And an immutable Secret "first" with:
      """
      settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
      """
    And an immutable Secret "second" with:
      """
      banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
      """
    And a ClusterObjectSet "app-${ID}" is created with:
      """
      phases:
      - name: prepare
        objects:
        - ref: {name: first, key: settings}
      - name: finish
        objects:
        - ref: {name: second, key: banner}
      """
    And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
    And ClusterObjectSet "app-${ID}" has recorded the digest of every phase
    And the digest of phase "prepare" of ClusterObjectSet "app-${ID}" is remembered as "old-prepare"
    And the digest of phase "finish" of ClusterObjectSet "app-${ID}" is remembered as "old-finish"

  @id:O9
  Rule: A Secret recreated with other content blocks the set

    Scenario: The message names the changed phase, with both digests
      When Secret "second" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      And the digest of phase "finish" of ClusterObjectSet "app-${ID}" is remembered as "new-finish"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing:
        """
        resolved content of 1 phase(s) has changed:
        phase "finish" (expected digest ${old-finish}, got ${new-finish});
        a referenced object source may have been deleted and recreated with different content
        """

    Scenario: The message names every changed phase
      When Secret "first" is swapped for one with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: red}}
        """
      And Secret "second" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      And the digest of phase "prepare" of ClusterObjectSet "app-${ID}" is remembered as "new-prepare"
      And the digest of phase "finish" of ClusterObjectSet "app-${ID}" is remembered as "new-finish"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing:
        """
        resolved content of 2 phase(s) has changed:
        phase "prepare" (expected digest ${old-prepare}, got ${new-prepare});
        phase "finish" (expected digest ${old-finish}, got ${new-finish});
        """

  @id:O10
  Rule: While a set is blocked, nothing is applied, repaired or deleted

    Background:
      Given ConfigMap "settings" is remembered
      And ConfigMap "banner" is remembered
      And ClusterObjectSet "app-${ID}" is remembered
      And Secret "second" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"

    Scenario: The swapped content is not applied, and the stored digests stay
      When ClusterObjectSet "app-${ID}" is reconciled after setting ".spec.progressDeadlineMinutes" to 60
      Then ConfigMap "banner" is unchanged
      And ClusterObjectSet "app-${ID}" field ".status.observedPhases" is unchanged
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"

    Scenario: Drift is not repaired, even in a phase whose content is sound
      When ConfigMap "settings" key "color" is set to "red"
      And ConfigMap "banner" is deleted
      And ClusterObjectSet "app-${ID}" is reconciled after setting ".spec.progressDeadlineMinutes" to 60
      Then the changes to ConfigMap "settings" are preserved
      And ConfigMap "banner" does not exist

    Scenario: Archiving deletes nothing
      When ClusterObjectSet "app-${ID}" is reconciled after setting ".spec.lifecycleState" to "Archived"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"
      And ConfigMap "settings" is unchanged
      And ConfigMap "banner" is unchanged

  @id:O11
  Rule: Restoring equivalent content recovers the set

    Scenario: The same object, written differently, unblocks the set, and repairs resume
      Given Secret "second" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"
      When Secret "second" is swapped for one with:
        """
        banner: |
          { "data": {"text": "hello"}, "kind": "ConfigMap", "apiVersion": "v1",
            "metadata": {"namespace": "${NAMESPACE}", "name": "banner"} }
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "2"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ConfigMap "banner" field ".data.text" is repaired after being set to "defaced"

  @id:O12
  Rule: Stored digests outlive the operator's process

    Scenario: A swap made while the operator was stopped is caught
      When system "olm" is stopped
      And Secret "second" is swapped for one with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: forged}}
        """
      And system "olm" is started
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing "expected digest ${old-finish}"
      And ConfigMap "banner" key "text" is "hello"

  @id:O13
  Rule: The phases and their digests cannot be edited away

    Scenario: Removing the phases blocks the set
      When ClusterObjectSet "app-${ID}" field ".spec.phases" is removed
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing "number of phases has changed (expected 2 phases, got 0)"
      And there are 2 ConfigMaps owned by ClusterObjectSet "app-${ID}"

    Scenario: The recorded digests cannot be overwritten
      Then ClusterObjectSet "app-${ID}" refuses this status with "observedPhases is immutable":
        """
        observedPhases:
        - {name: prepare, digest: "${old-finish}"}
        - {name: finish, digest: "${old-finish}"}
        """
