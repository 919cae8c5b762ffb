apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustercatalogs.olm.operatorframework.io
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names: {kind: ClusterCatalog, plural: clustercatalogs}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [source]
              properties:
                priority: {type: integer, default: 0}
                source: &source
                  type: object
                  required: [type, image]
                  properties:
                    type: {type: string, enum: [Image]}
                    image: {type: object, required: [ref], properties: {ref: {type: string}}}
            status:
              type: object
              properties:
                resolvedSource: *source
                urls: {type: object, required: [base], properties: {base: {type: string}}}
                conditions:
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
