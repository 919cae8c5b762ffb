image: example.com/gherkube/clusterscope:dev
# Confines the operator to its own namespace: no ClusterRole, and no cluster targets or inventories.
tenantMode: false
