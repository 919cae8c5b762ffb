@exclusive
Feature: The scope in force is a ceiling on every cluster target

  Background:
    Given system "clusterscope" is installed
    And there are 0 KollectClusterScopes
    And the workload namespaces "bank-${ID}", "lab-${ID}" and "shop-${ID}"
    And a KollectProfile "settings" for ConfigMaps

  @id:K1
  Rule: Without limits, a valid target is Ready

    Scenario: There is no scope
      When a KollectClusterTarget "apps-${ID}" is created
      Then KollectClusterTarget "apps-${ID}" collects from "bank-${ID}", "lab-${ID}" and "shop-${ID}"
      And KollectClusterTarget "apps-${ID}" field ".status.observedGeneration" is 1

    Scenario: The scope is empty
      Given a KollectClusterScope "ceiling-${ID}"
      When a KollectClusterTarget "apps-${ID}" is created
      Then KollectClusterTarget "apps-${ID}" is Ready with 3 namespaces

  @id:K2
  Rule: A kind outside allowedGVKs degrades the target

    Scenario Outline: A target for <kind>s under a scope for Services
      Given a KollectProfile "other" for <kind>s
      And a KollectClusterTarget "apps-${ID}" with:
        """
        profileRef: {name: other, namespace: "${NAMESPACE}"}
        """
      And KollectClusterTarget "apps-${ID}" is Ready
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied" and message containing "<shown> is not in KollectClusterScope \"ceiling-${ID}\" allowedGVKs"
      And KollectClusterTarget "apps-${ID}" has Warning event "ScopeGVKDenied"

      Examples:
        | kind       | shown              |
        | Deployment | apps/v1/Deployment |
        | ConfigMap  | /v1/ConfigMap      |

    Scenario: Matching ignores case
      Given a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" is Ready
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: V1, kind: configmap}]
        allowedNamespaces: ["shop-${ID}"]
        """
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"

  @id:K3
  Rule: A target's resource rules are checked instead of its profile's kind

    Background:
      Given a KollectClusterTarget "apps-${ID}" with:
        """
        resourceRules:
        - gvk: {version: v1, kind: Service}
        - gvk: {group: apps, version: v1, kind: Deployment}
        """
      And KollectClusterTarget "apps-${ID}" is Ready

    Scenario: The scope allows the profile's kind and the first rule's, but not the second's
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: ConfigMap}, {version: v1, kind: Service}]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied" and message containing "apps/v1/Deployment"

    Scenario: The scope allows every rule's kind, but not the profile's
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}, {group: apps, version: v1, kind: Deployment}]
        allowedNamespaces: ["shop-${ID}"]
        """
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"

  @id:K4
  Rule: A profile outside allowedStaticRefNamespaces degrades the target

    Scenario: The profile's namespace is refused before its kind is looked at
      Given a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" is Ready
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedStaticRefNamespaces: [platform]
        allowedGVKs: [{version: v1, kind: Service}]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeNamespaceDenied" and message containing "allowedStaticRefNamespaces"
      And KollectClusterTarget "apps-${ID}" has Warning event "ScopeNamespaceDenied"

  @id:K5
  Rule: Limits on workload namespaces filter, and never degrade

    Scenario: A namespace that is both allowed and denied is left out
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedNamespaces: ["shop-${ID}", "bank-${ID}"]
        deniedNamespaces: ["bank-${ID}"]
        """
      When a KollectClusterTarget "apps-${ID}" is created
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"
      And KollectClusterTarget "apps-${ID}" matches:
        """
        status:
          matchedNamespaces: ["bank-${ID}", "lab-${ID}", "shop-${ID}"]
        """

    Scenario: A target with no namespace left is still Ready
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedNamespaces: [elsewhere]
        """
      When a KollectClusterTarget "apps-${ID}" is created
      Then KollectClusterTarget "apps-${ID}" collects nowhere
      And KollectClusterTarget "apps-${ID}" field ".status.effectiveNamespaces" is absent

  @id:K6
  Rule: A target follows its profile

    Background:
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: ConfigMap}]
        """
      And a KollectClusterTarget "apps-${ID}" with:
        """
        profileRef: {name: late, namespace: "${NAMESPACE}"}
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "ProfileNotFound" and message containing "not found in namespace"

    Scenario: The missing profile arrives, and is then edited to a forbidden kind
      When a KollectProfile "late" is created for ConfigMaps
      Then KollectClusterTarget "apps-${ID}" is Ready
      When KollectProfile "late" field ".spec.targetGVK.kind" is set to "Service"
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"

    Scenario: The missing profile arrives with a forbidden kind
      When a KollectProfile "late" is created for Deployments
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"

  @id:K7
  Rule: A suspended target is Degraded, whatever the scope says

    Scenario: The scope allows it
      Given a KollectClusterScope "ceiling-${ID}"
      And a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" is Ready
      When KollectClusterTarget "apps-${ID}" field ".spec.suspend" is set to true
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "Suspended"
      And KollectClusterTarget "apps-${ID}" matches:
        """
        status:
          observedGeneration: 1
          effectiveNamespaces: ["bank-${ID}", "lab-${ID}", "shop-${ID}"]
        """

    Scenario: The scope forbids it
      Given a KollectClusterTarget "apps-${ID}" with:
        """
        suspend: true
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "Suspended"
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      # The webhook now refuses every edit to the target, so no reconcile can be proved.
      Then a KollectClusterTarget is refused with "allowedGVKs"
      And for 0.5 seconds, KollectClusterTarget "apps-${ID}" is Degraded with reason "Suspended"
