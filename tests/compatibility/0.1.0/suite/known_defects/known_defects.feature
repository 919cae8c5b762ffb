Feature: Known defects that quote messages of 0.1.0

  Background:
    Given system "demo" is installed
    And file "../features/settings.yaml" is applied

  Scenario Outline: A check times out, <id>
    Then within 0.2 seconds, ConfigMap "none" exists

    @id:K1
    Examples:
      | id |
      | K1 |

    @id:K2
    Examples:
      | id |
      | K2 |

    @id:K3
    Examples:
      | id |
      | K3 |

  @id:K4
  Scenario: A later version contradicts a check
    Given ConfigMap "settings" is remembered
    When ConfigMap "settings" key "mode" is set to "slow"
    Then for 0.1 seconds, ConfigMap "settings" is unchanged

  @id:K5
  Scenario: A check fails as its window opens
    Then for 0.1 seconds, ConfigMap "none" exists

  @id:K6
  Scenario: A polled check fails in its window
    Then for 0.1 seconds, ServiceAccount "default" can "get" "secrets"

  Scenario Outline: There is no evidence, <id>
    Given ConfigMap "settings" is remembered
    Then ConfigMap "settings" is unchanged

    @id:K7
    Examples:
      | id |
      | K7 |

    @id:K8
    Examples:
      | id |
      | K8 |

  @id:K9
  Scenario: The suite's own text has a word that gherkube no longer uses
    Then the script runs:
      """
      echo "no such folder"; exit 1
      """
