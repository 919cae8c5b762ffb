Feature: Claims that were written for a cluster without a default StorageClass

  Scenario: A claim without a class gets the volume that was made for it
    When resources are applied:
      """
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: "disk-${ID}"}
      spec: {accessModes: [ReadWriteOnce], capacity: {storage: 3Gi}, hostPath: {path: /nowhere}}
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      """
    Then PersistentVolumeClaim "data" field ".status.phase" is "Bound"
    And PersistentVolumeClaim "data" field ".spec.volumeName" is "disk-${ID}"
