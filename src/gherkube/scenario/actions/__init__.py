"""The methods of `Scenario` that change the cluster, a module per topic."""
