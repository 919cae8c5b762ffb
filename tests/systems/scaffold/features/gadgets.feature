Feature: An operator from a kustomization

  Background:
    Given system "gadgets" is installed

  Scenario: Its webhook rejects at the first try, and its restart does not wait out an hour's lease
    When the script runs:
      """
      sh create-once.sh "/apis/example.com/v1/namespaces/$NAMESPACE/gadgets" gadget.json
      """
    Then the script output contains "size must be at most 5"
    When system "gadgets" is restarted
    And the script runs:
      """
      sh create-once.sh "/apis/example.com/v1/namespaces/$NAMESPACE/gadgets" gadget.json
      """
    Then the script output contains "size must be at most 5"

  Scenario: It converts between versions
    When resources are created:
      """
      {apiVersion: example.com/v2, kind: Gadget, metadata: {name: small}, spec: {length: 3}}
      """
    Then gadgets.v1.example.com "small" field ".spec.size" is 3
