Feature: The operator may read cluster scopes, and fails loudly when it may not

  @id:K22 @static
  Rule: The operator's account reads scopes cluster-wide, and cannot write them

    Scenario: The installed role is reviewed
      Given system "clusterscope" is installed
      Then system "clusterscope" can "get" "kollectclusterscopes.kollect.dev" cluster-wide
      And system "clusterscope" can "list" "kollectclusterscopes.kollect.dev" cluster-wide
      And system "clusterscope" can "watch" "kollectclusterscopes.kollect.dev" cluster-wide
      But system "clusterscope" cannot "create" "kollectclusterscopes.kollect.dev" cluster-wide

  @id:K23 @static
  Rule: Every cluster-wide install form carries that grant

    Scenario Outline: The manifests, the chart and the bundle all allow <verb>
      Then the "plain" manifests of system "clusterscope" grant "<verb>" "kollectclusterscopes.kollect.dev" cluster-wide
      And the "chart" manifests of system "clusterscope" grant "<verb>" "kollectclusterscopes.kollect.dev" cluster-wide
      And the "bundle" manifests of system "clusterscope" grant "<verb>" "kollectclusterscopes.kollect.dev" cluster-wide

      Examples:
        | verb  |
        | get   |
        | list  |
        | watch |

  @id:K24
  Rule: In tenant mode the operator has no cluster-wide rights, and serves no cluster kinds

    @static
    Scenario: The chart renders no ClusterRole, and no grant on scopes
      Then the "tenant-chart" manifests of system "clusterscope" hold no ClusterRole
      And the "tenant-chart" manifests of system "clusterscope" do not grant "get" "kollectclusterscopes.kollect.dev"
      And the "tenant-chart" manifests of system "clusterscope" do not grant "list" "kollectclusterscopes.kollect.dev"
      And the "tenant-chart" manifests of system "clusterscope" do not grant "watch" "kollectclusterscopes.kollect.dev"

    Scenario: The webhooks refuse cluster targets and inventories
      Given system "clusterscope" is installed
      And a KollectProfile "settings" for ConfigMaps
      When system "clusterscope" is stopped
      And the operator loses its grant to read cluster scopes
      And system "clusterscope" is reconfigured with args "--tenant-mode"
      And system "clusterscope" is started
      Then a KollectClusterTarget is refused with "tenantMode"
      And a KollectClusterInventory is refused with "tenantMode"

  @id:K25 @timeout:150s
  Rule: Started without the grant, the operator exits

    Scenario: It crashes and serves no target, until the grant is back
      Given system "clusterscope" is installed
      And a KollectProfile "settings" for ConfigMaps
      And a KollectClusterTarget "apps-${ID}"
      And KollectClusterTarget "apps-${ID}" collects nowhere
      When system "clusterscope" is stopped
      # This gives it work. Its own kinds cannot be written while their webhooks are down.
      And the workload namespace "shop-${ID}"
      And the operator loses its grant to read cluster scopes
      And system "clusterscope" is started without waiting
      Then system "clusterscope" crashes with a non-zero status
      And system "clusterscope" log contains "kollectclusterscopes.kollect.dev is forbidden"
      And system "clusterscope" log contains "Failed to run manager"
      And KollectClusterTarget "apps-${ID}" collects nowhere
      When system "clusterscope" regains its permissions
      And system "clusterscope" is restarted
      Then KollectClusterTarget "apps-${ID}" collects from "shop-${ID}"
      And system "clusterscope" has not restarted

  @id:K26
  Rule: While scopes cannot be read, admission fails closed

    Scenario: Conforming targets and inventories are refused
      Given system "clusterscope" is installed
      And a KollectProfile "settings" for ConfigMaps
      # With a target to reconcile, even an operator that does not watch scopes reads them at its start.
      And a KollectClusterTarget "present-${ID}"
      And a KollectClusterInventory is admitted
      When system "clusterscope" is stopped
      And the operator loses its grant to read cluster scopes
      And system "clusterscope" is started without waiting
      Then system "clusterscope" log contains "kollectclusterscopes.kollect.dev is forbidden"
      # A webhook that is not yet behind its Service refuses too, hence the window.
      And for 2 seconds, applying this fails closed at webhook ".kb.io":
        """
        apiVersion: kollect.dev/v1alpha1
        kind: KollectClusterTarget
        metadata: {name: "apps-${ID}"}
        spec:
          profileRef: {name: settings, namespace: "${NAMESPACE}"}
          namespaceSelector: {matchLabels: {team: blue}}
        ---
        apiVersion: kollect.dev/v1alpha1
        kind: KollectClusterInventory
        metadata: {name: "fleet-${ID}"}
        spec:
          namespaceSelector: {matchLabels: {team: blue}}
        """

  @id:K29
  Rule: In tenant mode the operator does not ask for scopes, which its Role leaves out

    Scenario: It starts without the grant, and is not refused
      Given system "clusterscope" is installed
      When system "clusterscope" is stopped
      And the operator loses its grant to read cluster scopes
      And system "clusterscope" is reconfigured with args "--tenant-mode"
      And system "clusterscope" is started
      Then for 2 seconds, system "clusterscope" log does not contain "kollectclusterscopes.kollect.dev is forbidden"
