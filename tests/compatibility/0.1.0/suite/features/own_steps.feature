Feature: Sentences that the suite defines

  Scenario: Template slots
    Then the slots read "a b" word ConfigMap "one" Secret "two" in namespace "n" cm 1.5 3 "x", "y" up
    And every Pod labelled "app" is a selection
    And the optional part is absent
    And the optional part is here "there"

  Scenario: What stands under a step
    Then the doc string is expanded:
      """
      ${colour}
      """
    And the source is not expanded:
      """
      ${colour}
      """
    And the document is read:
      """
      {size: 1}
      """
    And the partial manifests are read:
      """
      kind: ConfigMap
      """
    And the table is read:
      | key       |
      | ${colour} |

  Scenario: The four kinds, with prefixes
    When as manager "mine", these are created:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
      """
    And the name of ConfigMap "web" is kept as "kept"
    Then within 5 seconds, ConfigMap "${kept}" has 0 owners
    And for 0.01 seconds, ConfigMap "web" has 0 owners
    And for 0.01 seconds, the contents of "settings.yaml" would be accepted
    When the contents of "settings.yaml" are created
    Then THE CLUSTER CONTAINS "settings.yaml"

  Scenario: A sentence installs a system and makes the scenario exclusive
    Given the demo operator has been restarted
    Then system "demo" has not restarted

  @exclusive
  Scenario: A sentence expects a crash
    Given system "demo" is installed
    When the demo operator is made to crash
    Then for 0.1 seconds, ConfigMap "none" does not exist

  Scenario: Skipped for a sentence's capability
    Then real pods are needed

  Scenario: Plain pytest-bdd steps
    Given a plain step creates ConfigMap plain
    Then a plain step finds it
