@static
Feature: The schema of removalBehavior

  Background:
    Given system "operatorpolicy" is installed

  @id:P1
  Rule: An omitted or partial removalBehavior gets the defaults

    Scenario: Omitted
      When OperatorPolicy "greeter" is created as mustnothave in inform mode
      Then OperatorPolicy "greeter" matches:
        """
        spec:
          removalBehavior:
            operatorGroups: DeleteIfUnused
            subscriptions: Delete
            clusterServiceVersions: Delete
            customResourceDefinitions: Keep
        """

    Scenario: Partial
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {subscriptions: Keep, customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" matches:
        """
        spec:
          removalBehavior:
            operatorGroups: DeleteIfUnused
            subscriptions: Keep
            clusterServiceVersions: Delete
            customResourceDefinitions: Delete
        """

  @id:P2
  Rule: Other values are rejected, and other fields are pruned

    Scenario Outline: <field> cannot be <value>
      Then applying this is rejected with "spec.removalBehavior.<field>: Unsupported value":
        """
        apiVersion: policy.open-cluster-management.io/v1beta1
        kind: OperatorPolicy
        metadata: {name: greeter}
        spec:
          complianceType: mustnothave
          upgradeApproval: None
          subscription: {name: greeter}
          removalBehavior: {<field>: <value>}
        """

      Examples:
        | field                     | value          |
        | operatorGroups            | Delete         |
        | subscriptions             | DeleteIfUnused |
        | clusterServiceVersions    | delete         |
        | customResourceDefinitions | Orphan         |

    # The harness writes with strict validation, which would refuse these fields.
    Scenario: Fields of the original design are dropped from a lenient client's policy
      Given OperatorPolicy "greeter" is created as mustnothave in inform mode
      When the script runs:
        """
        kubectl patch operatorpolicy greeter --type merge --patch '{"spec": {"removalBehavior":
          {"subscriptions": "Keep", "installPlans": "Delete", "apiServiceDefinitions": "Delete"}}}'
        """
      Then OperatorPolicy "greeter" field ".spec.removalBehavior.subscriptions" is "Keep"
      And OperatorPolicy "greeter" field ".spec.removalBehavior.installPlans" is absent
      And OperatorPolicy "greeter" field ".spec.removalBehavior.apiServiceDefinitions" is absent
