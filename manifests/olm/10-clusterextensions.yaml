apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterextensions.olm.operatorframework.io
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names: {kind: ClusterExtension, plural: clusterextensions}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Version, type: string, jsonPath: .status.install.bundle.version}
        - {name: Progress, type: string, jsonPath: ".status.conditions[?(@.type=='Progressing')].reason"}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [namespace, serviceAccount, source]
              properties:
                namespace:
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: namespace is immutable}
                serviceAccount:
                  type: object
                  required: [name]
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: name is immutable}
                progressDeadlineMinutes: {type: integer, minimum: 10, maximum: 720}
                install:
                  type: object
                  properties:
                    preflight:
                      type: object
                      properties:
                        crdUpgradeSafety:
                          description: Accepted, and without effect in the reference operator.
                          type: object
                          required: [enforcement]
                          properties:
                            enforcement: {type: string, enum: [None, Strict]}
                source:
                  type: object
                  required: [sourceType, catalog]
                  properties:
                    sourceType: {type: string, enum: [Catalog]}
                    catalog:
                      type: object
                      required: [packageName]
                      properties:
                        packageName:
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - {rule: self == oldSelf, message: packageName is immutable}
                        version:
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: self.matches('^[0-9]+[.][0-9]+[.][0-9]+([-+][-+.0-9A-Za-z]+)?$')
                              message: the reference operator takes an exact version, not a range
                        channels: {type: array, items: {type: string}}
                        upgradeConstraintPolicy:
                          type: string
                          enum: [CatalogProvided, SelfCertified]
                          default: CatalogProvided
                        selector:
                          type: object
                          properties:
                            matchLabels: {type: object, additionalProperties: {type: string}}
                            matchExpressions:
                              type: array
                              items:
                                type: object
                                required: [key, operator]
                                properties:
                                  key: {type: string}
                                  operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                  values: {type: array, items: {type: string}}
            status:
              type: object
              properties:
                install:
                  type: object
                  properties:
                    bundle:
                      type: object
                      properties: {name: {type: string}, version: {type: string}}
                activeRevisions:
                  type: array
                  items: {type: object, properties: {name: {type: string}}}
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
