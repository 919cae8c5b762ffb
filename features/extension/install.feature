Feature: A ClusterExtension installs a bundle from a catalog

  Background:
    Given system "olm" is installed
    And system "catalog" is installed

  @id:E1
  Rule: A bundle is installed through a ClusterObjectSet whose objects lie in immutable Secrets

    Scenario: The requested version is installed, phase by phase
      Given ClusterCatalog "test-${ID}" offers:
        | package    | version | channel | replaces | contents                   |
        | demo-${ID} | 1.0.0   | stable  |          | CRD, Deployment, ConfigMap |
        | demo-${ID} | 1.1.0   | stable  | 1.0.0    | CRD, Deployment, ConfigMap |
      When file "extension.yaml" is applied
      Then ClusterExtension "ext-${ID}" has condition "Installed" = "True" with reason "Succeeded"
      And ClusterExtension "ext-${ID}" matches:
        """
        status:
          install: {bundle: {name: "demo-${ID}.v1.0.0", version: 1.0.0}}
          activeRevisions: [name: "ext-${ID}-1"]
        """
      And there is 1 ClusterObjectSet owned by ClusterExtension "ext-${ID}"
      And ClusterObjectSet "ext-${ID}-1" satisfies "self.spec.phases.map(p, p.name) == ['identity', 'configuration', 'crds', 'roles', 'bindings', 'deploy']"
      And ClusterObjectSet "ext-${ID}-1" satisfies "self.spec.phases.all(p, p.objects.all(o, has(o.ref)))"
      And ClusterObjectSet "ext-${ID}-1" has recorded the digest of every phase
      And every Secret labelled "olm.operatorframework.io/revision-name=ext-${ID}-1" in namespace "olmv1-system" matches:
        """
        immutable: true
        type: olm.operatorframework.io/object-data
        metadata:
          ownerReferences: [{kind: ClusterObjectSet, name: "ext-${ID}-1"}]
        """
      And ConfigMap "test-configmap-${ID}" key "version" is "1.0.0"
      And CustomResourceDefinition "widgets.e2e-${ID}.example.com" has condition "Established" = "True"
      And Deployment "test-operator-${ID}" finishes rolling out
