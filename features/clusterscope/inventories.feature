@exclusive
Feature: Inventories notice a change of scope on a timer, and clean up their sinks

  Background:
    Given system "clusterscope" is installed
    And there are 0 KollectClusterScopes
    And the workload namespace "shop-${ID}"
    And a KollectProfile "settings" for ConfigMaps
    And a KollectClusterTarget "apps-${ID}"
    And KollectClusterTarget "apps-${ID}" is Ready

  @id:K27
  Rule: An inventory that violates a later ceiling is Degraded at its next reconcile

    Scenario Outline: The scope leaves out its sink's <what>
      Given a KollectClusterInventory "fleet-${ID}" with:
        """
        targetRefs: ["apps-${ID}"]
        snapshotSinkRefs: [{name: archive, namespace: "shop-${ID}"}]
        exportMinInterval: 2s
        """
      And KollectClusterInventory "fleet-${ID}" satisfies "has(self.status) && has(self.status.conditions)"
      When a KollectClusterScope "ceiling-${ID}" is created with:
        """
        <limit>
        """
      Then KollectClusterInventory "fleet-${ID}" has condition "Degraded" = "True" with reason "<reason>"
      And KollectClusterInventory "fleet-${ID}" has condition "Synced" = "False" with reason "<reason>"
      And KollectClusterInventory "fleet-${ID}" has Warning event "<reason>"

      Examples:
        | what      | limit                                        | reason              |
        | name      | snapshotSinkRefs: [vault]                    | ScopeSinkDenied     |
        | namespace | allowedStaticRefNamespaces: ["${NAMESPACE}"] | SinkNamespaceDenied |

  @id:K28
  Rule: A deleted inventory stays while it names a sink that cannot be cleaned up

    Scenario: Its sink is missing, until it no longer names it
      Given a KollectClusterInventory "fleet-${ID}" with:
        """
        targetRefs: ["apps-${ID}"]
        snapshotSinkRefs: [{name: archive, namespace: "shop-${ID}"}]
        """
      And KollectClusterInventory "fleet-${ID}" has condition "Degraded" = "True" with reason "SinkNotFound"
      When KollectClusterInventory "fleet-${ID}" is deleted
      Then KollectClusterInventory "fleet-${ID}" has condition "Degraded" = "True" with reason "CleanupTerminal"
      And KollectClusterInventory "fleet-${ID}" has Warning event "CleanupTerminal"
      And KollectClusterInventory "fleet-${ID}" field ".metadata.finalizers" contains "kollect.dev/cluster-inventory-cleanup"
      When KollectClusterInventory "fleet-${ID}" field ".spec.snapshotSinkRefs" is removed
      Then KollectClusterInventory "fleet-${ID}" does not exist
