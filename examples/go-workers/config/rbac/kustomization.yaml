resources:
  - service_account.yaml
  - role.yaml
  - leader_election_role.yaml
