Feature: A ClusterObjectSet records a digest of each phase

  Background:
    Given system "olm" is installed
    And file "installer.yaml" is applied

  @id:O5
  Rule: A phase's digest is the SHA-256 of its name and its objects as declared

    Scenario: Each phase has its own digest, over all of its objects
      Given an immutable Secret "content" with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: "Grüße & <b>🌱</b>"}}
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: stored
          objects:
          - ref: {name: content, key: settings}
          - ref: {name: content, key: banner}
        - name: inline
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: footer}, data: {text: bye}}
        """
      Then ClusterObjectSet "app-${ID}" has recorded the digest of every phase

  @id:O6
  Rule: The digest depends on the content, not on how it is stored

    Background:
      Given a ClusterObjectSet "other-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And ClusterObjectSet "other-${ID}" field ".status.observedPhases[0].digest" is remembered as "inline"

    Scenario: Key order, white space and unused keys make no difference
      Given an immutable Secret "content" with:
        """
        settings: |
          { "kind": "ConfigMap",   "data": {"color": "blue"},
            "metadata": {"namespace": "${NAMESPACE}", "name": "settings"}, "apiVersion": "v1" }
        unused: any text
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      Then ClusterObjectSet "app-${ID}" field ".status.observedPhases[0].digest" is "${inline}"

    Scenario: Gzip makes no difference
      Given an immutable Secret "content" with these gzipped:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      Then ClusterObjectSet "app-${ID}" field ".status.observedPhases[0].digest" is "${inline}"

  @id:O7
  Rule: The digest depends on the phase's name and on the place of each object

    Background:
      Given an immutable Secret "content" with:
        """
        a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {color: blue}}
        b: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {color: red}}
        """
      And a ClusterObjectSet "other-${ID}" is created with:
        """
        phases:
        - {name: config, objects: [ref: {name: content, key: a}, ref: {name: content, key: b}]}
        """
      And ClusterObjectSet "other-${ID}" field ".status.observedPhases[0].digest" is remembered as "original"

    Scenario: Reordered objects give another digest
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - {name: config, objects: [ref: {name: content, key: b}, ref: {name: content, key: a}]}
        """
      Then ClusterObjectSet "app-${ID}" field ".status.observedPhases[0].digest" is not "${original}"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase

    Scenario: An object moved to another phase gives another digest
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - {name: config, objects: [ref: {name: content, key: a}]}
        - {name: more, objects: [ref: {name: content, key: b}]}
        """
      Then ClusterObjectSet "app-${ID}" field ".status.observedPhases[0].digest" is not "${original}"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase

    Scenario: A renamed phase gives another digest
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - {name: renamed, objects: [ref: {name: content, key: a}, ref: {name: content, key: b}]}
        """
      Then ClusterObjectSet "app-${ID}" field ".status.observedPhases[0].digest" is not "${original}"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase

  @id:O8
  Rule: Digests are recorded at first resolution, even if the rollout stalls

    Scenario: A phase that was never reached has its digest too
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        progressionProbes:
        - selector: {type: GroupKind, groupKind: {group: "", kind: ConfigMap}}
          assertions:
          - {type: FieldValue, fieldValue: {fieldPath: data.state, value: open}}
        phases:
        - name: wait
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}, data: {state: shut}}
        - name: finish
          objects:
          - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Available" = "False" with reason "ProbeFailure"
      And ClusterObjectSet "app-${ID}" has recorded the digest of every phase
      And ConfigMap "banner" does not exist

  @id:O19
  Rule: Digests are recorded no later than success

    Otherwise a Secret that is swapped right after the success is taken for the original.

    Scenario: No version of the set shows success without digests
      Given an immutable Secret "content" with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      Then ClusterObjectSet "app-${ID}" had its digests when it first succeeded
