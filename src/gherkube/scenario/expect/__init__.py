"""The methods of `Scenario` that check something, a module per topic."""
