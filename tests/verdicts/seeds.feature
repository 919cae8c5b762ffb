Feature: Seeding

  Background:
    Given system "demo" is installed
    And resources are seeded:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: parent}}
      ---
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata:
        name: child
        ownerReferences: [{kind: ConfigMap, name: parent, controller: true}]
        finalizers: [example.com/seeded]
      spec: {misbehave: ignore}
      status: {phase: Seeded}
      """

  Scenario: Status and owner are real, and clean-up removes the finalizer
    Given ConfigMap "parent" field ".metadata.uid" is remembered as "uid"
    Then Widget "child" matches:
      """
      metadata:
        ownerReferences: [{apiVersion: v1, uid: "${uid}", controller: true}]
      status: {phase: Seeded}
      """
    When ConfigMap "parent" is deleted
    Then Widget "child" is terminating

  Scenario: Holding and releasing leave other finalizers alone
    When Widget "child" is held by a finalizer
    And Widget "child" is deleted
    And Widget "child" is released from finalizer "example.com/seeded"
    Then Widget "child" matches:
      """
      metadata: {finalizers: [gherkube.example.com/hold]}
      """
    When Widget "child" is released
    Then Widget "child" does not exist

  Scenario: Clean-up releases what is still held
    When ConfigMap "parent" is held by finalizer "example.com/mine"
    And ConfigMap "parent" is deleted
    Then ConfigMap "parent" is terminating

  # says: expected to hold "gherkube.example.com/hold", found ["example.com/seeded"]
  Scenario: Releasing what is not held
    When within 0.3 seconds, Widget "child" is released

  # says: ConfigMap "nobody" does not exist
  Scenario: An owner that is not there
    When within 0.3 seconds, resources are seeded:
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: orphan, ownerReferences: [{kind: ConfigMap, name: nobody}]}
      """

  # says: an owner must be in the same namespace
  Scenario: An owner elsewhere
    When ConfigMap "parent" is given the owner Deployment "demo" in namespace "demo-system"

  Scenario: Generated names, by prefix and by owner
    Given resources are created:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {generateName: one-}, data: {is: one}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {generateName: two-}, data: {is: two}}
      """
    And the name of the only ConfigMap generated from "two-" is remembered as "two"
    When ConfigMap "${two}" is given the owner ConfigMap "parent"
    And the name of the only ConfigMap owned by ConfigMap "parent" is remembered as "owned"
    Then ConfigMap "${owned}" key "is" is "two"

  # says: expected one such ConfigMap, found
  Scenario: More than one
    Given resources are created:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}
      """
    Then within 0.3 seconds, the name of the only ConfigMap is remembered as "name"
