apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kollectclusterscopes.kollect.dev}
spec:
  group: kollect.dev
  scope: Cluster
  names: {kind: KollectClusterScope, plural: kollectclusterscopes}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                allowedGVKs:
                  type: array
                  items:
                    type: object
                    required: [version, kind]
                    properties: {group: {type: string}, version: {type: string}, kind: {type: string}}
                allowedNamespaces: &set
                  {type: array, items: {type: string}, x-kubernetes-list-type: set}
                deniedNamespaces: *set
                allowedStaticRefNamespaces: *set
                snapshotSinkRefs: *set
                databaseSinkRefs: *set
                eventSinkRefs: *set
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kollectprofiles.kollect.dev}
spec:
  group: kollect.dev
  scope: Namespaced
  names: {kind: KollectProfile, plural: kollectprofiles}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetGVK]
              properties:
                targetGVK:
                  type: object
                  required: [version, kind]
                  properties: {group: {type: string}, version: {type: string}, kind: {type: string}}
                attributes:
                  type: array
                  items:
                    type: object
                    required: [name, path]
                    properties: {name: {type: string}, path: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kollectclustertargets.kollect.dev}
spec:
  group: kollect.dev
  scope: Cluster
  names: {kind: KollectClusterTarget, plural: kollectclustertargets}
  versions:
    - name: v1alpha1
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
              required: [profileRef]
              properties:
                profileRef:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, namespace: {type: string}}
                namespaceSelector:
                  type: object
                  x-kubernetes-map-type: atomic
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
                includedNamespaces: &set
                  {type: array, items: {type: string}, x-kubernetes-list-type: set}
                excludedNamespaces: *set
                resourceRules:
                  type: array
                  items:
                    type: object
                    required: [gvk]
                    properties:
                      gvk:
                        type: object
                        required: [version, kind]
                        properties:
                          {group: {type: string}, version: {type: string}, kind: {type: string}}
                suspend: {type: boolean}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                matchedNamespaces: *set
                effectiveNamespaces: *set
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kollectclusterinventories.kollect.dev}
spec:
  group: kollect.dev
  scope: Cluster
  names: {kind: KollectClusterInventory, plural: kollectclusterinventories}
  versions:
    - name: v1alpha1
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
              properties:
                namespaceSelector:
                  type: object
                  x-kubernetes-map-type: atomic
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
                targetRefs: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                snapshotSinkRefs: &sinks
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, namespace: {type: string}}
                databaseSinkRefs: *sinks
                eventSinkRefs: *sinks
                sinkNamespace: {type: string, default: kollect-system}
                exportMinInterval:
                  {type: string, default: 30s, pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$'}
            status:
              type: object
              properties:
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
