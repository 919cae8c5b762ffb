Feature: A Then of a shared step is judged at each call

  Scenario: two calls
    Given system "demo" is installed
    And a ready Widget "first"
    When a ready Widget "second"
