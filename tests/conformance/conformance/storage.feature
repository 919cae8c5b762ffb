Feature: Claims bind

  Background:
    Given system "web" is installed

  @requires:storage
  Scenario: A claim gets a volume from the default class, grows, and takes the volume with it
    When file "claim.yaml" is applied
    Then PersistentVolumeClaim "data" field ".status.phase" is "Bound"
    And PersistentVolumeClaim "data" field ".spec.volumeName" is remembered as "volume"
    When PersistentVolumeClaim "data" field ".spec.resources.requests.storage" is set to "2Gi"
    Then PersistentVolumeClaim "data" field ".status.capacity.storage" is "2Gi"
    And PersistentVolume "${volume}" field ".spec.capacity.storage" is "2Gi"
    When PersistentVolumeClaim "data" is deleted
    Then PersistentVolume "${volume}" does not exist

  Scenario: A claim that refuses the default class gets the volume that was made for it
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
      spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
      """
    Then PersistentVolumeClaim "data" field ".status.phase" is "Bound"
    And PersistentVolumeClaim "data" field ".spec.volumeName" is "disk-${ID}"

  Scenario: A claim of an unknown class stays pending
    When resources are applied:
      """
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: unknown, resources: {requests: {storage: 1Gi}}}
      """
    Then PersistentVolumeClaim "data" has Warning event "ProvisioningFailed"
    And PersistentVolumeClaim "data" field ".status.phase" is "Pending"
