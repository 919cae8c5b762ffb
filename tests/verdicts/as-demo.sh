# Sourced by scripts. Gives `as_demo`: kubectl with the demo operator's own ServiceAccount.
token=$(kubectl create token demo --namespace demo-system)
as_demo() { kubectl --token "$token" "$@"; }
