Feature: Upgrades that must fail

  Background:
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"

  Scenario: wipes
    Given ConfigMap "web" is labelled with "team" = "blue"
    When system "demo" is upgraded to release "wipes"
    And Widget "web" is reconciled
    Then the changes to ConfigMap "web" are preserved

  Scenario: regenerates
    Given Secret "web" is remembered
    When system "demo" is upgraded to release "regenerates"
    And Widget "web" is reconciled
    Then Secret "web" is unchanged

  Scenario: rolls
    Given Deployment "web" is remembered
    When system "demo" is upgraded to release "rolls"
    And Widget "web" is reconciled
    Then Deployment "web" rolled out 0 times

  Scenario: only the old release reconciled
    Given Secret "web" is remembered
    And Widget "web" is reconciled
    When system "demo" is upgraded to release "idle"
    Then Secret "web" is unchanged

  Scenario: crashes
    When system "demo" is upgraded to release "crashes"
    Then Widget "web" exists

  Scenario: selector
    When system "demo" is upgraded to release "selector"
    Then Widget "web" exists

  Scenario: stored version
    When system "demo" is upgraded to release "stores-v2"
    And system "demo" is upgraded
    Then Widget "web" exists

  Scenario: installed too late
    Given system "demo" is installed at release "2"
    Then Widget "web" exists

  Scenario: no other release
    When system "demo" is upgraded
    Then Widget "web" exists

  Scenario: installed instead of upgraded
    When system "demo" is upgraded to release "retagged"
    And system "demo" is installed
    Then Widget "web" exists
