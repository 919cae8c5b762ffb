# The cluster scope suite against PlatformRelay/Kollect itself.
# docs/suites/clusterscope.md says what to put in release/kollect/.
systems:
  clusterscope:
    description: PlatformRelay/Kollect
    install: # of its forms, only the chart has the webhooks
      - helm: {chart: release/kollect/chart, release: kollect, namespace: kollect-system}
    forms:
      plain:
        manifests: release/kollect/install.yaml
      chart:
        helm: {chart: release/kollect/chart, release: kollect, namespace: kollect-system}
      tenant-chart:
        helm:
          chart: release/kollect/chart
          release: kollect
          namespace: team
          values: {tenantMode: true, watchNamespaces: [team]}
      bundle:
        manifests: release/kollect/kollect.clusterserviceversion.yaml
    certificates: generate
    images:
      ghcr.io/platformrelay/kollect:
        command: [release/kollect/manager]
        network: private # it listens on all interfaces
    ready: {lease: 3274ac8a.kollect.dev} # /readyz answers before it leads
    reconcile:
      KollectClusterTarget:
        toggle: .spec.excludedNamespaces
        values: [[no-such-namespace], [nor-this-one]]
    knownDefects:
      - id: K29
        says: contains "kollectclusterscopes.kollect.dev is forbidden"
        reason: Tenant mode still starts the controllers of the cluster kinds
