@quiet
Feature: A change of scope takes effect with no other event

  Any event on a namespace, a profile or a target re-evaluates the target too, and would hide a
  missing watch on scopes. So the cluster is quiet, and the target settles before the scope changes.

  Background:
    Given system "clusterscope" is installed
    And there are 0 KollectClusterScopes
    And the workload namespaces "bank-${ID}" and "shop-${ID}"
    And a KollectProfile "settings" for ConfigMaps
    And a KollectClusterTarget "apps-${ID}"
    And KollectClusterTarget "apps-${ID}" is Ready with 2 namespaces

  @id:K8
  Rule: A tighter ceiling degrades a Ready target that offends it

    Scenario: A scope is created
      Given KollectClusterTarget "apps-${ID}" settles
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "apps-${ID}" field ".metadata.generation" is 1

    Scenario: A scope is tightened
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: ConfigMap}]
        """
      And KollectClusterTarget "apps-${ID}" settles
      When KollectClusterScope "ceiling-${ID}" field ".spec.allowedGVKs[0].kind" is set to "Service"
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "apps-${ID}" field ".metadata.generation" is 1

  @id:K9
  Rule: A wider ceiling returns a degraded target to Ready

    Scenario: The target's kind is allowed again
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "apps-${ID}" settles
      When KollectClusterScope "ceiling-${ID}" is patched with:
        """
        spec:
          allowedGVKs: [{version: v1, kind: Service}, {version: v1, kind: ConfigMap}]
        """
      Then KollectClusterTarget "apps-${ID}" is Ready with 2 namespaces

  @id:K10
  Rule: Deleting the last scope lifts the ceiling

    Scenario: The only scope is deleted
      Given a KollectClusterScope "ceiling-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "apps-${ID}" settles
      When KollectClusterScope "ceiling-${ID}" is deleted
      Then KollectClusterTarget "apps-${ID}" is Ready with 2 namespaces

  @id:K11
  Rule: Editing the namespace limits updates the effective namespaces

    Scenario: A namespace is denied, and then is the only one allowed
      Given a KollectClusterScope "ceiling-${ID}"
      And KollectClusterTarget "apps-${ID}" settles
      When KollectClusterScope "ceiling-${ID}" is patched with:
        """
        spec: {deniedNamespaces: ["bank-${ID}"]}
        """
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"
      When KollectClusterScope "ceiling-${ID}" is patched with:
        """
        spec: {deniedNamespaces: null, allowedNamespaces: ["bank-${ID}"]}
        """
      Then KollectClusterTarget "apps-${ID}" collects from "bank-${ID}"

  @id:K12
  Rule: One scope write re-evaluates every target

    Scenario: Two targets offend the new scope, and one conforms
      Given a KollectClusterTarget "services-${ID}" with:
        """
        resourceRules: [gvk: {version: v1, kind: Service}]
        """
      And a KollectClusterTarget "workloads-${ID}" with:
        """
        resourceRules: [gvk: {group: apps, version: v1, kind: Deployment}]
        """
      And KollectClusterTarget "services-${ID}" is Ready
      And KollectClusterTarget "workloads-${ID}" is Ready
      And KollectClusterTarget "workloads-${ID}" settles
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        deniedNamespaces: ["bank-${ID}"]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "workloads-${ID}" is Degraded with reason "ScopeGVKDenied"
      And KollectClusterTarget "services-${ID}" collects from "shop-${ID}"

  @id:K13
  Rule: Only the scope with the lowest name applies

    Scenario: An older, stricter scope with a higher name does not count
      Given a KollectClusterScope "b-strict-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied"
      # This also gives the two scopes different creation times, which count whole seconds.
      And KollectClusterTarget "apps-${ID}" settles
      When a KollectClusterScope "a-lenient-${ID}" is created with:
        """
        deniedNamespaces: ["bank-${ID}"]
        """
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"

    Scenario: Tightening a newer scope with a higher name changes no verdict
      Given a KollectClusterScope "a-lenient-${ID}"
      And a KollectClusterScope "b-strict-${ID}"
      And KollectClusterTarget "apps-${ID}" field ".status.conditions[?(@.type=='Ready')].lastTransitionTime" is remembered as "since"
      And KollectClusterTarget "apps-${ID}" settles
      When KollectClusterScope "b-strict-${ID}" is patched with:
        """
        spec:
          allowedGVKs: [{version: v1, kind: Service}]
          deniedNamespaces: ["shop-${ID}"]
        """
      # Once this later write shows, the operator has seen the earlier one.
      And KollectClusterScope "a-lenient-${ID}" is patched with:
        """
        spec: {deniedNamespaces: ["bank-${ID}"]}
        """
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"
      And KollectClusterTarget "apps-${ID}" field ".status.conditions[?(@.type=='Ready')].lastTransitionTime" is ${since}

  @id:K14
  Rule: Control passes to whichever scope has the lowest name now

    Background:
      Given a KollectClusterScope "m-${ID}" with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied" and message containing "\"m-${ID}\""
      And KollectClusterTarget "apps-${ID}" settles

    Scenario: A lower-named scope comes and goes
      When a KollectClusterScope "a-${ID}" is created with:
        """
        allowedStaticRefNamespaces: [platform]
        """
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeNamespaceDenied" and message containing "\"a-${ID}\""
      When KollectClusterScope "a-${ID}" is deleted
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied" and message containing "\"m-${ID}\""

    Scenario: The scope is renamed to a higher name
      When a KollectClusterScope "z-${ID}" is created with:
        """
        allowedGVKs: [{version: v1, kind: Service}]
        """
      And KollectClusterTarget "apps-${ID}" settles
      And KollectClusterScope "m-${ID}" is deleted
      Then KollectClusterTarget "apps-${ID}" is Degraded with reason "ScopeGVKDenied" and message containing "\"z-${ID}\""

  @id:K15
  Rule: An unchanged verdict keeps its transition time, and status writes settle

    Scenario: A Ready target is evaluated again
      # Transition times count whole seconds; settling takes one.
      Given KollectClusterTarget "apps-${ID}" settles
      And KollectClusterTarget "apps-${ID}" is remembered
      When a KollectClusterScope "ceiling-${ID}" is created
      And KollectClusterTarget "apps-${ID}" is reconciled
      Then KollectClusterTarget "apps-${ID}" field ".status.conditions[?(@.type=='Ready')].lastTransitionTime" is unchanged
      And KollectClusterTarget "apps-${ID}" field ".status.conditions[?(@.type=='Synced')].lastTransitionTime" is unchanged
      And KollectClusterTarget "apps-${ID}" settles
