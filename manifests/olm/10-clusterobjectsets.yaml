apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterobjectsets.olm.operatorframework.io
spec:
  group: olm.operatorframework.io
  scope: Cluster
  names: {kind: ClusterObjectSet, plural: clusterobjectsets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Available, type: string, jsonPath: ".status.conditions[?(@.type=='Available')].status"}
        - {name: Progress, type: string, jsonPath: ".status.conditions[?(@.type=='Progressing')].reason"}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [lifecycleState, revision, collisionProtection]
              properties:
                lifecycleState:
                  type: string
                  enum: [Active, Archived]
                  x-kubernetes-validations:
                    - {rule: "oldSelf != 'Archived' || self == 'Archived'", message: cannot un-archive}
                revision:
                  type: integer
                  minimum: 1
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: revision is immutable}
                collisionProtection:
                  type: string
                  enum: &protections [Prevent, IfNoController, None]
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: collisionProtection is immutable}
                progressDeadlineMinutes: {type: integer, minimum: 10, maximum: 720}
                phases:
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - {rule: size(oldSelf) == 0 || self == oldSelf, message: phases is immutable}
                  items:
                    type: object
                    required: [name, objects]
                    properties:
                      name: &label
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      collisionProtection: {type: string, enum: *protections}
                      objects:
                        type: array
                        maxItems: 50
                        items:
                          type: object
                          x-kubernetes-validations:
                            - rule: has(self.object) != has(self.ref)
                              message: exactly one of the fields in [object ref] must be set
                          properties:
                            collisionProtection: {type: string, enum: *protections}
                            object:
                              type: object
                              x-kubernetes-embedded-resource: true
                              x-kubernetes-preserve-unknown-fields: true
                            ref:
                              type: object
                              required: [name, key]
                              properties:
                                name: &text {type: string, minLength: 1, maxLength: 253}
                                namespace: {type: string, maxLength: 63}
                                key: *text
                progressionProbes:
                  type: array
                  maxItems: 20
                  items:
                    type: object
                    required: [selector, assertions]
                    properties:
                      selector:
                        type: object
                        required: [type]
                        x-kubernetes-validations:
                          - rule: >-
                              has(self.groupKind) == (self.type == 'GroupKind')
                              && has(self.label) == (self.type == 'Label')
                            message: give the field that type names, and no other
                        properties:
                          type: {type: string, enum: [GroupKind, Label]}
                          groupKind:
                            type: object
                            required: [group, kind]
                            properties: {group: {type: string}, kind: *text}
                          label:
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
                      assertions:
                        type: array
                        minItems: 1
                        maxItems: 20
                        items:
                          type: object
                          required: [type]
                          x-kubernetes-validations:
                            - rule: >-
                                has(self.conditionEqual) == (self.type == 'ConditionEqual')
                                && has(self.fieldsEqual) == (self.type == 'FieldsEqual')
                                && has(self.fieldValue) == (self.type == 'FieldValue')
                              message: give the field that type names, and no other
                          properties:
                            type: {type: string, enum: [ConditionEqual, FieldsEqual, FieldValue]}
                            conditionEqual:
                              type: object
                              required: [type, status]
                              properties: {type: *text, status: {type: string, enum: ["True", "False"]}}
                            fieldsEqual:
                              type: object
                              required: [fieldA, fieldB]
                              properties: {fieldA: *text, fieldB: *text}
                            fieldValue:
                              type: object
                              required: [fieldPath, value]
                              properties: {fieldPath: *text, value: *text}
            status:
              type: object
              properties:
                observedPhases:
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations:
                    - {rule: size(oldSelf) == 0 || self == oldSelf, message: observedPhases is immutable}
                  items:
                    type: object
                    required: [name, digest]
                    properties:
                      name: *label
                      digest: {type: string, maxLength: 256, pattern: "^[a-z0-9]+:[a-f0-9]+$"}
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
