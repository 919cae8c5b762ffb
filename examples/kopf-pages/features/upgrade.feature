Feature: A new release keeps what users have

  Scenario: A ConfigMap from release 0.1 is taken over, with a user's edits
    Given system "pages" is installed at release "0.1"
    And file "page.yaml" is applied
    And Page "home" has condition "Ready" = "True"
    And ConfigMap "home" is annotated with "example.com/on-call" = "blue"
    And ConfigMap "home" is remembered
    When system "pages" is upgraded
    And Page "home" is reconciled
    Then the changes to ConfigMap "home" are preserved
    And ConfigMap "home" was not recreated
