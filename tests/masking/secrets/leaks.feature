@timeout:20s
Feature: Ways out for the value of a Secret

  Background:
    Given resources are applied:
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: login}
      stringData:
        password: hush-actual
        pin: Q1a
        phrase: ${phrase}
        code: ${pin}
        lines: |
          hush-first-line
          hush-second-line
      """

  @failed
  Scenario: A mismatch
    Then within 0.1 seconds, Secret "login" key "password" is "hush-expected"

  @failed
  Scenario: Short values in a timeline
    When Secret "login" key "pin" is set to "Q2b"
    And Secret "login" field ".stringData.pin" is set to "Q3c"
    Then within 0.1 seconds, Secret "login" matches:
      """
      stringData: {pin: Q4d}
      """

  @failed
  Scenario: An expression
    Then within 0.1 seconds, Secret "login" satisfies "self.data.pin == self.data.password"

  @failed
  Scenario: History
    Given Secret "login" is remembered
    When Secret "login" is patched with:
      """
      - {op: add, path: /stringData, value: {pin: Q5e, more: hush-patched}}
      """
    Then for 0.1 seconds, Secret "login" is unchanged

  @failed
  Scenario: A remembered value
    Given Secret "login" field ".data.password" is remembered as "long"
    And Secret "login" field ".data.pin" is remembered as "short"
    Then within 0.1 seconds, Secret "login" field ".type" is "${long} ${short}"

  @failed
  Scenario: The API server echoes a patch
    When Secret "login" is patched with:
      """
      stringData: {more: hush-echoed, less: Q6f}
      typo: true
      """

  @failed
  Scenario: The API server echoes a value that is not base64
    When Secret "login" field ".data.more" is set to "hush-not-encoded"

  @failed @early
  Scenario: Steps that are never reached
    Then within 0.1 seconds, ConfigMap "none" exists
    When Secret "other" key "password" is set to "hush-unreached"
    And resources are created:
      """
      apiVersion: v1
      kind: List
      items:
        - {apiVersion: v1, kind: Secret, metadata: {name: "b-${ID}"}, stringData: {a: Q7g}}
      """
    And the script runs:
      """
      kubectl create secret generic c --from-literal=a=hush-literal
      """
    Then the script output contains "hush-literal"

  @skip
  Scenario: Skipped
    When Secret "login" key "password" is set to "hush-skipped"

  @failed
  Scenario Outline: Examples
    When Secret "login" key "password" is set to "<value>"
    Then within 0.1 seconds, Secret "login" field ".data.password" is absent

    Examples:
      | value       |
      | hush-in-row |
      | Q8h         |

  @failed
  Scenario: A script's output
    Then the script runs:
      """
      kubectl config view --raw | grep -i 'token\|key'
      kubectl create token default
      kubectl get secret login -o jsonpath='{.data}{"\n"}'
      kubectl get secret login -o go-template='{{.data.lines | base64decode}}'
      echo "$phrase"
      false
      """

  @passed
  Scenario: A system logs a Secret that no step names, and that is soon gone
    Given system "demo" is installed
    When the script runs:
      """
      sh tell.sh rotated-away
      kubectl delete secret unnamed
      """
    Then system "demo" log contains "${NAMESPACE}/x.hush"

  @failed
  Scenario: A Secret that no step names, in a log and an event
    Given system "demo" is installed
    When the script runs:
      """
      sh tell.sh made-by-script
      """
    Then system "demo" log contains "${NAMESPACE}/x.hush"
    And the only Widget labelled "told" has event "Rendered"
    And within 0.1 seconds, the only Widget labelled "told" field ".spec.text" is "other"

  @failed
  Scenario: Ordinary values
    When resources are applied:
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: settings}
      stringData: {user: admin, tls: "true", port: "5432", host: database, password: password, in: default}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: database}
      data: {text: "admin is true on 5432 by default, with a password"}
      """
    Then within 0.1 seconds, ConfigMap "database" key "text" is "${phrase}"
