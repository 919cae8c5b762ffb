@exclusive
Feature: Webhooks hold targets and inventories to the scope in force

  Background:
    Given system "clusterscope" is installed
    And there are 0 KollectClusterScopes
    And a KollectProfile "settings" for ConfigMaps

  @id:K16
  Rule: Conforming targets and inventories are admitted

    Scenario: There is no scope
      # This shows that the webhooks are asked.
      Given a KollectClusterTarget is refused with "namespaceSelector is required" for the spec:
        """
        namespaceSelector: {}
        """
      Then a KollectClusterTarget is admitted
      And a KollectClusterInventory is admitted

    Scenario: A scope limits everything, and they keep within it
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: ConfigMap}]
        allowedNamespaces: [shop]
        deniedNamespaces: [bank]
        allowedStaticRefNamespaces: ["${NAMESPACE}"]
        snapshotSinkRefs: [archive]
        """
      # This shows that the webhooks have seen the scope.
      And a KollectClusterTarget is refused with "deniedNamespaces" for the spec:
        """
        includedNamespaces: [bank]
        """
      Then a KollectClusterTarget is admitted for the spec:
        """
        includedNamespaces: [shop]
        """
      And a KollectClusterInventory is admitted for the spec:
        """
        snapshotSinkRefs: [{name: archive, namespace: "${NAMESPACE}"}]
        """

  @id:K17
  Rule: A target that violates the scope is refused

    Scenario Outline: A new target violates <limit>
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        <limit>: <list>
        """
      Then a KollectClusterTarget is refused with "<verdict> KollectClusterScope \"ceiling-${ID}\" <limit>" for the spec:
        """
        includedNamespaces: [shop, bank]
        """

      Examples:
        | limit                      | list                           | verdict   |
        | allowedGVKs                | [{version: v1, kind: Service}] | is not in |
        | allowedNamespaces          | [shop]                         | is not in |
        | allowedStaticRefNamespaces | [platform]                     | is not in |
        | deniedNamespaces           | [bank]                         | is in     |

    Scenario: A denied namespace may be selected, but an update may not include it by name
      Given the workload namespace "bank-${ID}"
      And a KollectClusterTarget "apps-${ID}"
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        deniedNamespaces: ["bank-${ID}"]
        """
      Then applying this is rejected with "deniedNamespaces":
        """
        apiVersion: kollect.dev/v1alpha1
        kind: KollectClusterTarget
        metadata: {name: "apps-${ID}"}
        spec: {includedNamespaces: ["bank-${ID}"]}
        """
      And a KollectClusterTarget is admitted

  @id:K18
  Rule: A target whose profile is missing is checked in all but the profile's kind

    Scenario: It is admitted, unless its rules or namespaces offend
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        deniedNamespaces: [bank]
        allowedStaticRefNamespaces: ["${NAMESPACE}"]
        """
      Then a KollectClusterTarget is refused with "allowedGVKs" for the spec:
        """
        profileRef: {name: missing, namespace: "${NAMESPACE}"}
        resourceRules: [gvk: {version: v1, kind: ConfigMap}]
        """
      And a KollectClusterTarget is refused with "deniedNamespaces" for the spec:
        """
        profileRef: {name: missing, namespace: "${NAMESPACE}"}
        includedNamespaces: [bank]
        """
      And a KollectClusterTarget is refused with "allowedStaticRefNamespaces" for the spec:
        """
        profileRef: {name: missing, namespace: default}
        """
      But a KollectClusterTarget is admitted for the spec:
        """
        profileRef: {name: missing, namespace: "${NAMESPACE}"}
        """

  @id:K19
  Rule: A target that violates a later ceiling cannot be edited, but can be deleted

    Scenario: An annotation is refused, and the finalizer still comes off
      Given a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" field ".metadata.finalizers" contains "kollect.dev/cluster-target-cleanup"
      And a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And applying this is rejected with "allowedGVKs":
        """
        apiVersion: kollect.dev/v1alpha1
        kind: KollectClusterTarget
        metadata:
          name: apps-${ID}
          annotations: {example.com/on-call: blue}
        """
      When KollectClusterTarget "apps-${ID}" is deleted
      Then KollectClusterTarget "apps-${ID}" does not exist

  @id:K20
  Rule: Targets must be complete, and never hold a scope back

    Scenario Outline: A target <lack>
      Then a KollectClusterTarget is refused with "<text>" for the spec:
        """
        <spec>
        """

      Examples:
        | lack                     | spec                         | text                          |
        | has no selector          | namespaceSelector: null      | namespaceSelector is required |
        | has an empty selector    | namespaceSelector: {}        | namespaceSelector is required |
        | has no profile namespace | profileRef: {name: settings} | namespace is required         |

    Scenario: A scope may be tightened against an existing target
      Given a KollectClusterScope "ceiling-${ID}"
      And a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" is Ready
      When KollectClusterScope "ceiling-${ID}" is patched with:
        """
        spec: {allowedGVKs: [{version: v1, kind: Service}]}
        """
      Then a KollectClusterTarget is refused with "allowedGVKs"

  @id:K21
  Rule: An inventory may name only the sinks that the scope lists

    Scenario Outline: An unlisted <family> sink
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        <family>SinkRefs: [archive]
        """
      Then a KollectClusterInventory is refused with "<family> sink ref \"stray\" is not in KollectScope" for the spec:
        """
        <family>SinkRefs: [name: archive, name: stray]
        """

      Examples:
        | family   |
        | snapshot |
        | database |
        | event    |

    Scenario: A sink in a forbidden namespace, named or by default
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedStaticRefNamespaces: [platform]
        """
      Then a KollectClusterInventory is refused with "allowedStaticRefNamespaces" for the spec:
        """
        sinkNamespace: platform
        snapshotSinkRefs: [{name: archive, namespace: shop}]
        """
      And a KollectClusterInventory is refused with "allowedStaticRefNamespaces" for the spec:
        """
        snapshotSinkRefs: [name: archive]
        """
