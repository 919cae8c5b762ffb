Feature: A Worker rolls when its Secret changes

  Background:
    Given system "workers" is installed
    And file "../config/samples/secret.yaml" is applied
    And file "../config/samples/queue_v1_worker.yaml" is applied
    And Worker "mailer" has condition "Ready" = "True" with reason "RolledOut"
    And Deployment "mailer" is remembered

  @id:W2
  Scenario: A new password rolls the pods once
    When Secret "broker" key "BROKER_PASSWORD" is set to "second-password"
    And the digest of Secret "broker" field ".data" is remembered as "digest"
    Then Worker "mailer" field ".status.secretDigest" is "${digest}"
    And every Pod labelled "queue.example.com/worker=mailer" has annotation "queue.example.com/secret-digest" = "${digest}"
    And Worker "mailer" has condition "Ready" = "True" with reason "RolledOut"
    And Worker "mailer" is reconciled
    And Deployment "mailer" rolled out 1 time

  @id:W3
  Scenario: An annotation on the Secret rolls nothing
    When Secret "broker" is annotated with "example.com/rotated-by" = "blue"
    And Worker "mailer" is reconciled
    Then Deployment "mailer" rolled out 0 times

  @id:W4
  Scenario: A user's edits and restart survive a new password
    When Deployment "mailer" is annotated with "example.com/on-call" = "blue"
    And Deployment "mailer" field ".spec.replicas" is set to 2
    And Deployment "mailer" is restarted
    And Secret "broker" key "BROKER_PASSWORD" is set to "second-password"
    Then Deployment "mailer" field ".spec.template.metadata.annotations['queue.example.com/secret-digest']" has changed
    And Worker "mailer" is reconciled
    And the changes to Deployment "mailer" are preserved
    And Deployment "mailer" rolled out 2 times

  @id:W5
  Scenario: Losing the Secret is reported, and leaves the pods alone
    When Secret "broker" is deleted
    Then Worker "mailer" has condition "Ready" = "False" with reason "SecretMissing"
    And for 1 second, Deployment "mailer" rolled out 0 times
