{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped, namespace: demo-system}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kept, namespace: demo-system, annotations: {helm.sh/resource-policy: keep}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: relics.demo.example.com}
spec:
  group: demo.example.com
  scope: Namespaced
  names: {kind: Relic, plural: relics}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
