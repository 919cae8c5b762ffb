Feature: Workloads run

  @id:S10
  Rule: A workload becomes available

    Scenario: A Deployment reports its condition
      When resources are applied:
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec: {containers: [{name: app, image: none}]}
        """
      Then Deployment "web" has condition "Available" = "True"

  Rule: What has no id comes last

    Scenario: The namespace is there
      Then the place "${NAMESPACE}" is ready
