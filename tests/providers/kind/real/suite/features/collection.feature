Feature: A system's new CRDs

  Scenario: What a custom resource owned goes with it at once
    Given system "demo" is installed
    And resources are applied:
      """
      {apiVersion: example.com/v1, kind: Widget, metadata: {name: owner}}
      """
    And Widget "owner" field ".metadata.uid" is remembered as "uid"
    And resources are applied:
      """
      apiVersion: example.com/v1
      kind: Widget
      metadata:
        name: part
        ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: owner, uid: "${uid}"}]
      """
    When Widget "owner" is deleted
    Then within 5 seconds, Widget "part" does not exist
