Feature: A ClusterObjectSet rolls out its objects and keeps them in place

  Background:
    Given system "olm" is installed
    And file "installer.yaml" is applied

  @id:O1
  Rule: Inline objects roll out phase by phase

    Scenario: Two phases are applied in their order, and the set reports success
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: prepare
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        - name: finish
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ClusterObjectSet "app-${ID}" has condition "Available" = "True" with reason "ProbesSucceeded"
      And ClusterObjectSet "app-${ID}" has condition "Succeeded" = "True"
      And ConfigMap "settings" key "color" is "blue"
      And ConfigMap "banner" key "text" is "hello"
      And there are 2 ConfigMaps owned by ClusterObjectSet "app-${ID}"
      And ConfigMap "settings" matches:
        """
        metadata:
          managedFields: [{manager: olm.operatorframework.io, operation: Apply}]
        """
      And ConfigMap "settings" field ".metadata.resourceVersion" is remembered as "earlier"
      And ConfigMap "banner" satisfies "int(self.metadata.resourceVersion) > ${earlier}"

  @id:O15
  Rule: A failing probe holds back later phases until it passes

    Scenario: The second phase waits for a gate in the first
      Given a ClusterObjectSet "app-${ID}" is created with:
        """
        progressionProbes:
        - selector: {type: GroupKind, groupKind: {group: "", kind: ConfigMap}}
          assertions:
          - {type: FieldValue, fieldValue: {fieldPath: data.state, value: open}}
        phases:
        - name: wait
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}, data: {color: blue}}
        - name: finish
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {state: open}}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "RollingOut"
      When ConfigMap "gate" key "state" is set to "shut"
      Then ClusterObjectSet "app-${ID}" has condition "Available" = "False" with reason "ProbeFailure" and message containing:
        """
        Object ConfigMap.v1 ${NAMESPACE}/gate:
        value at key "data.state" != "open"; expected: "open" got: "shut"
        """
      And ConfigMap "banner" does not exist
      When ConfigMap "gate" key "state" is set to "open"
      Then ConfigMap "banner" exists
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"

  @id:O16
  Rule: Declared fields and deleted objects are restored

    Background:
      Given a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"

    Scenario: A declared field returns each time, and an undeclared one is left alone
      When ConfigMap "settings" key "note" is set to "mine"
      Then ConfigMap "settings" field ".data.color" is repaired after being set to "red"
      And ConfigMap "settings" field ".data.color" is repaired after being set to "green"
      And ConfigMap "settings" field ".data.note" is preserved

    Scenario: A deleted object returns as declared
      Given ConfigMap "settings" key "note" is set to "mine"
      And ConfigMap "settings" field ".metadata.uid" is remembered as "first"
      When ConfigMap "settings" is deleted
      Then ConfigMap "settings" field ".metadata.uid" is not "${first}"
      And ConfigMap "settings" key "color" is "blue"
      And ConfigMap "settings" field ".data.note" is absent

  @id:O17
  Rule: Collision protection decides which existing objects a set may take

    Background:
      Given resources are created:
        """
        {apiVersion: v1, kind: ConfigMap, metadata: {name: free}, data: {color: red}}
        """
      And ConfigMap "free" field ".metadata.uid" is remembered as "uid"
      And resources are created:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: controlled
          ownerReferences:
          - {apiVersion: v1, kind: ConfigMap, name: free, uid: "${uid}", controller: true}
        data: {color: red}
        """

    Scenario Outline: <protection> leaves a <existing> object alone
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        collisionProtection: <protection>
        phases:
        - name: config
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: <existing>}, data: {color: blue}}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Retrying" and message containing "revision object collisions in phase 0"
      And ConfigMap "<existing>" key "color" is "red"

      Examples:
        | protection     | existing   |
        | Prevent        | free       |
        | Prevent        | controlled |
        | IfNoController | controlled |

    Scenario: IfNoController adopts a free object
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        collisionProtection: IfNoController
        phases:
        - name: config
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: free}, data: {color: blue}}
        """
      Then ConfigMap "free" matches:
        """
        metadata:
          uid: "${uid}"
          ownerReferences:
          - {kind: ClusterObjectSet, name: "app-${ID}", controller: true}
        data: {color: blue}
        """

    Scenario: None takes a controlled object, and its former controller stays an owner
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        collisionProtection: None
        phases:
        - name: config
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: controlled}, data: {color: blue}}
        """
      Then ConfigMap "controlled" matches:
        """
        metadata:
          ownerReferences:
          - {kind: ClusterObjectSet, name: "app-${ID}", controller: true}
          - {kind: ConfigMap, name: free}
        data: {color: blue}
        """

  @id:O18
  Rule: Archiving or deleting a set removes its objects

    Background:
      Given an immutable Secret "content" with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase
      And ConfigMap "settings" exists

    Scenario: An archived set stays, without its objects
      When ClusterObjectSet "app-${ID}" field ".spec.lifecycleState" is set to "Archived"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Archived"
      And ConfigMap "settings" does not exist
      And ClusterObjectSet "app-${ID}" field ".metadata.finalizers" is absent

    Scenario: A deleted set takes its objects along
      When ClusterObjectSet "app-${ID}" is deleted
      Then ClusterObjectSet "app-${ID}" does not exist
      And ConfigMap "settings" does not exist

    Scenario: A blocked set can still be deleted
      Given Secret "content" is swapped for one with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: red}}
        """
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"
      When ClusterObjectSet "app-${ID}" is deleted
      Then ClusterObjectSet "app-${ID}" does not exist
      And ConfigMap "settings" does not exist
