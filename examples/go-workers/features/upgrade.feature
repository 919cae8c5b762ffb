Feature: A new release keeps what users have

  @id:W9
  Scenario: A user's annotation and restart, and the stored digest, outlive an upgrade
    Given system "workers" is installed at release "0.1"
    And file "../config/samples/secret.yaml" is applied
    And file "../config/samples/queue_v1_worker.yaml" is applied
    And Worker "mailer" has condition "Ready" = "True" with reason "RolledOut"
    And Deployment "mailer" is annotated with "example.com/on-call" = "blue"
    And Deployment "mailer" is restarted
    And Deployment "mailer" finishes rolling out
    And Deployment "mailer" is remembered
    And Worker "mailer" is remembered
    When system "workers" is upgraded
    And Worker "mailer" is reconciled
    Then the changes to Deployment "mailer" are preserved
    And Deployment "mailer" rolled out 0 times
    And Worker "mailer" field ".status.secretDigest" is unchanged
