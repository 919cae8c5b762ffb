apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: operatorpolicies.policy.open-cluster-management.io}
spec:
  group: policy.open-cluster-management.io
  scope: Namespaced
  names: {kind: OperatorPolicy, plural: operatorpolicies}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Compliance, type: string, jsonPath: .status.compliant}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [complianceType, subscription, upgradeApproval]
              properties:
                complianceType: {type: string, enum: [musthave, mustnothave]}
                remediationAction:
                  type: string
                  enum: [Inform, inform, Enforce, enforce]
                  default: inform
                severity:
                  type: string
                  enum: [low, Low, medium, Medium, high, High, critical, Critical]
                upgradeApproval: {type: string, enum: [None, Automatic]}
                subscription: {type: object, x-kubernetes-preserve-unknown-fields: true}
                operatorGroup: {type: object, x-kubernetes-preserve-unknown-fields: true}
                versions: {type: array, items: {type: string}}
                removalBehavior:
                  type: object
                  default: {}
                  properties:
                    operatorGroups:
                      {type: string, enum: [Keep, DeleteIfUnused], default: DeleteIfUnused}
                    subscriptions: {type: string, enum: [Keep, Delete], default: Delete}
                    clusterServiceVersions: {type: string, enum: [Keep, Delete], default: Delete}
                    customResourceDefinitions: {type: string, enum: [Keep, Delete], default: Keep}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
