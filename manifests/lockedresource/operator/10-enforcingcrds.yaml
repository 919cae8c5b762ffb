# Unlike upstream's, this schema keeps the fields of `object`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: enforcingcrds.operator-utils.example.io
spec:
  group: operator-utils.example.io
  scope: Namespaced
  names: {kind: EnforcingCRD, plural: enforcingcrds}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                resources:
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [object]
                    properties:
                      object: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      excludedPaths:
                        type: array
                        x-kubernetes-list-type: set
                        items: {type: string}
            status:
              type: object
              properties:
                conditions: &conditions
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer}
                lockedResourceStatuses: {type: object, additionalProperties: *conditions}
