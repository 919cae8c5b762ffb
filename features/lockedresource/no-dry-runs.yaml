# Refuses dry-run updates of ConfigMaps in the scenario's namespace.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: "no-dry-runs-${ID}"}
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: "${NAMESPACE}"}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}
  validations:
    - expression: "!has(request.dryRun) || !request.dryRun"
      message: no dry runs here
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: "no-dry-runs-${ID}"}
spec:
  policyName: no-dry-runs-${ID}
  validationActions: [Deny]
---
# Something to update, which shows when the policy has begun to act.
apiVersion: v1
kind: ConfigMap
metadata: {name: probe}
