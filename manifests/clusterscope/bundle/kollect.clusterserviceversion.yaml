# The permissions of the operator's OLM bundle. The rest of a bundle is left out.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: kollect.v0.1.0}
spec:
  displayName: Reference operator for KollectClusterScope
  version: 0.1.0
  installModes: [{type: AllNamespaces, supported: true}]
  install:
    strategy: deployment
    spec:
      deployments:
        - name: kollect
          spec:
            selector:
              matchLabels: {app.kubernetes.io/name: kollect}
            template:
              metadata:
                labels: {app.kubernetes.io/name: kollect}
              spec:
                serviceAccountName: kollect
                containers:
                  - name: manager
                    image: example.com/gherkube/clusterscope:dev
                    command: [python3, -m, operators.clusterscope]
      clusterPermissions:
        - serviceAccountName: kollect
          rules:
            - {apiGroups: [kollect.dev], resources: [kollectclusterscopes], verbs: [get, list, watch]}
            - {apiGroups: [kollect.dev], resources: [kollectprofiles], verbs: [get, list, watch]}
            - {apiGroups: [kollect.dev], resources: [kollectclustertargets], verbs: [get, list, watch, patch]}
            - {apiGroups: [kollect.dev], resources: [kollectclusterinventories], verbs: [get, list, watch, patch]}
            - apiGroups: [kollect.dev]
              resources: [kollectclustertargets/status, kollectclusterinventories/status]
              verbs: [update]
            - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
            - {apiGroups: [""], resources: [events], verbs: [create]}
