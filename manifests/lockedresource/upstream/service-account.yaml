# Upstream's Deployment and binding name this account, but none of its manifests creates it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller-manager, namespace: system}
