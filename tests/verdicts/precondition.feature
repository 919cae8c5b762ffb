Feature: A precondition runs as any other step

  Scenario: A precondition that holds
    Then as a precondition, Namespace "${NAMESPACE}" exists

  # says: does not exist in namespace
  Scenario: A precondition that does not hold
    Then within 0.1 seconds, as a precondition, ConfigMap "missing" exists
