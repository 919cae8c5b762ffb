Feature: Calls of shared steps

  Background:
    Given system "demo" is installed

  Scenario Outline: passes: row <row>
    When a Widget "web" that says "<text>"
    Then Widget "web" is rendered as "<text>"
    And ConfigMap "web" satisfies "size(self.data.text) == <size>"

    Examples:
      | row | text           | size |
      | 1   | a, misbehave:} | 14   |
      | 2   | \"<name>\" #   | 10   |

  Scenario: passes: evidence and a prefix
    Given a ready Widget "web"
    When as manager "alice", "web" gets a note
    And Widget "web" is reconciled
    Then "web" keeps its note
    And ConfigMap "web" field ".metadata.annotations.note" is owned by manager "alice"

  Scenario: passes: files
    Given the fixtures of "own.yaml"
    Then ConfigMap "beside-steps" exists
    And ConfigMap "beside-feature" exists

  Scenario: passes: runs alone
    When the operator takes a break
    Then system "demo" has not restarted

  Scenario: fails: nested
    Given a login with password "pw1"
    And a ready Widget "web"
    Then within 0.2 seconds, Widget "web" is rendered as "two"

  Scenario: fails: no evidence
    Given a ready Widget "web"
    When "web" gets a note
    Then "web" keeps its note

  Scenario: fails: a plain Then under Given
    Given a plain check

  Scenario: skipped: a tag
    Then something rare
