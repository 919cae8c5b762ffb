Feature: A Worker runs as a Deployment

  Background:
    Given system "workers" is installed

  @id:W1
  Scenario: A Worker waits for its Secret, and reports its digest
    When file "../config/samples/queue_v1_worker.yaml" is applied
    Then Worker "mailer" has condition "Ready" = "False" with reason "SecretMissing"
    And Deployment "mailer" does not exist
    When file "../config/samples/secret.yaml" is applied
    And the digest of Secret "broker" field ".data" is remembered as "digest"
    Then Worker "mailer" has condition "Ready" = "True" with reason "RolledOut"
    And Worker "mailer" field ".status.secretDigest" is "${digest}"

  @id:W6
  Scenario: The Deployment comes and goes with its Worker
    Given file "../config/samples/secret.yaml" is applied
    When file "../config/samples/queue_v1_worker.yaml" is applied
    Then there is 1 Deployment owned by Worker "mailer"
    When Worker "mailer" is deleted
    Then Deployment "mailer" does not exist
