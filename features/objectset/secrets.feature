Feature: A ClusterObjectSet takes its objects from immutable Secrets

  Background:
    Given system "olm" is installed
    And file "installer.yaml" is applied

  @id:O2
  Rule: Objects in immutable Secrets roll out like inline ones, plain or gzipped

    Scenario: A plain and a gzipped object roll out together
      Given an immutable Secret "plain" with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And an immutable Secret "packed" with these gzipped:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: plain, key: settings}
          - ref: {name: packed, key: banner}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ConfigMap "settings" key "color" is "blue"
      And ConfigMap "banner" key "text" is "hello"

  @id:O3
  Rule: A mutable Secret blocks the set

    Scenario: Every mutable Secret is named, and not even the sound first phase is created
      Given an immutable Secret "sound" with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And a mutable Secret "loose" with:
        """
        banner: {apiVersion: v1, kind: ConfigMap, metadata: {name: banner}, data: {text: hello}}
        """
      And a mutable Secret "also-loose" with:
        """
        footer: {apiVersion: v1, kind: ConfigMap, metadata: {name: footer}, data: {text: bye}}
        """
      When a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: prepare
          objects:
          - ref: {name: sound, key: settings}
        - name: finish
          objects:
          - ref: {name: loose, key: banner}
          - ref: {name: also-loose, key: footer}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked" and message containing:
        """
        the following secrets are not immutable (referenced secrets must have immutable set to true):
        ${NAMESPACE}/loose, ${NAMESPACE}/also-loose
        """
      And ClusterObjectSet "app-${ID}" field ".status.observedPhases" is absent
      And there are 0 ConfigMaps owned by ClusterObjectSet "app-${ID}"

  @id:O4
  Rule: Making the Secret immutable lets the set proceed

    Scenario: The set rolls out at its next trigger
      Given a mutable Secret "content" with:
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
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "False" with reason "Blocked"
      When Secret "content" field ".immutable" is set to true
      And ClusterObjectSet "app-${ID}" is annotated with "example.com/trigger" = "1"
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ConfigMap "settings" key "color" is "blue"

  @id:O14
  Rule: A missing Secret or key is retried, and heals by itself

    Scenario: The Secret arrives after the set
      Given a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Retrying" and message containing:
        """
        resolving ref in phase "config":
        getting Secret ${NAMESPACE}/content: secrets "content" not found
        """
      When an immutable Secret "content" is created with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ConfigMap "settings" key "color" is "blue"

    Scenario: The key arrives after the set
      Given an immutable Secret "content" with:
        """
        misspelt: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      And a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - name: config
          objects:
          - ref: {name: content, key: settings}
        """
      And ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Retrying" and message containing:
        """
        resolving ref in phase "config": key "settings" not found in Secret ${NAMESPACE}/content
        """
      When Secret "content" is swapped for one with:
        """
        settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}
        """
      Then ClusterObjectSet "app-${ID}" has condition "Progressing" = "True" with reason "Succeeded"
      And ConfigMap "settings" key "color" is "blue"
