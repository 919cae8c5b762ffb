Feature: Removal beside OLM, musthave and mistakes

  Background:
    Given system "olmv0" is installed
    And system "operatorpolicy" is installed

  @id:P19
  Rule: The Subscription is deleted before the CSV, so that OLM does not put the CSV back

    Scenario: An operator that OLM installed stays removed
      Given a CatalogSource offers operator "greeter"
      And file "subscription.yaml" is applied
      And Subscription "greeter" field ".status.installedCSV" is "greeter.v2"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then system "operatorpolicy" deleted Subscription "greeter" before ClusterServiceVersion "greeter.v2"
      And OperatorPolicy "greeter" settles
      And OperatorPolicy "greeter" is Compliant and reports:
        | kind                  | state      |
        | Subscription          | NotPresent |
        | ClusterServiceVersion | NotPresent |

  @id:P20
  Rule: Keeping the Subscription while deleting CSVs is accepted, though OLM undoes it

    Scenario: The policy is valid, and the Subscription survives
      Given a CatalogSource offers operator "greeter"
      And file "subscription.yaml" is applied
      And Subscription "greeter" field ".status.installedCSV" is "greeter.v2"
      And Subscription "greeter" is remembered
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        removalBehavior: {subscriptions: Keep, clusterServiceVersions: Delete}
        """
      Then OperatorPolicy "greeter" has condition "ValidPolicySpec" = "True" with reason "PolicyValidated"
      And OperatorPolicy "greeter" has condition "SubscriptionCompliant" = "True" with reason "SubscriptionKept"
      When OperatorPolicy "greeter" is reconciled
      Then Subscription "greeter" was not recreated

  @id:P21
  Rule: A policy with an invalid subscription says so, and deletes nothing

    Scenario Outline: <error>
      Given operator "greeter" is present
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        subscription: <subscription>
        """
      Then OperatorPolicy "greeter" has condition "ValidPolicySpec" = "False" with reason "InvalidPolicySpec" and message containing "<error>"
      And OperatorPolicy "greeter" has condition "OperatorGroupCompliant" = "Unknown" with reason "InvalidPolicySpec"
      And OperatorPolicy "greeter" has condition "SubscriptionCompliant" = "Unknown" with reason "InvalidPolicySpec"
      And OperatorPolicy "greeter" has condition "ClusterServiceVersionCompliant" = "False" with reason "RelevantCSVNotFound"
      And OperatorPolicy "greeter" is NonCompliant
      And OperatorPolicy "greeter" field ".status.conditions[?(@.type=='ValidPolicySpec')].message" is remembered as "error"
      And OperatorPolicy "greeter" field ".status.conditions[?(@.type=='Compliant')].message" is "NonCompliant; ${error}"
      When OperatorPolicy "greeter" is reconciled
      Then the OperatorGroup, Subscription and CSV of operator "greeter" are unchanged

      Examples:
        | subscription                  | error                                 |
        | {name: null}                  | name is required in spec.subscription |
        | {installPlanApproval: Manual} | installPlanApproval is prohibited     |
        | {colour: blue}                | unknown field                         |

  @id:P25
  Rule: A policy with an invalid operatorGroup says so, and deletes nothing

    Scenario Outline: operatorGroup is <group>
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        operatorGroup: <group>
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" has condition "ValidPolicySpec" = "False" with reason "InvalidPolicySpec" and message containing "<error>"
      And OperatorPolicy "greeter" has condition "OperatorGroupCompliant" = "Unknown" with reason "InvalidPolicySpec"
      And OperatorPolicy "greeter" is NonCompliant
      When OperatorPolicy "greeter" is reconciled
      Then the OperatorGroup, Subscription and CSV of operator "greeter" are unchanged
      And CustomResourceDefinition "greetings.${ID}.example.com" is unchanged except ".status"

      Examples:
        | group                  | error                                  |
        | {name: null}           | name is required in spec.operatorGroup |
        | {namespace: elsewhere} | must match the namespace               |
        | {colour: blue}         | unknown field                          |

  @id:P22
  Rule: musthave installs whatever removalBehavior says, and mustnothave undoes it

    Scenario: One policy installs an operator, and then uninstalls it
      Given a CatalogSource offers operator "greeter" with CRDs "greetings.${ID}.example.com" and "farewells.${ID}.example.com"
      When OperatorPolicy "greeter" is created as musthave in enforce mode with:
        """
        operatorGroup: null
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" matches:
        """
        status:
          compliant: Compliant
          conditions:
          - {type: SubscriptionCompliant, status: "True", reason: SubscriptionMatches}
          - {type: ClusterServiceVersionCompliant, status: "True", reason: InstallSucceeded}
          - {type: CustomResourceDefinitionCompliant, status: "True", reason: RelevantCRDFound}
        """
      And the name of the only OperatorGroup generated from "${NAMESPACE}-" is remembered as "group"
      And the name of the only InstallPlan owned by Subscription "greeter" is remembered as "plan"
      And Subscription "greeter" field ".spec.installPlanApproval" is "Manual"
      And InstallPlan "${plan}" field ".spec.approved" is true
      And there are 2 CustomResourceDefinitions labelled "operators.coreos.com/greeter.${NAMESPACE}"
      When OperatorPolicy "greeter" field ".spec.complianceType" is set to "mustnothave"
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind                     | state      |
        | OperatorGroup            | NotPresent |
        | Subscription             | NotPresent |
        | ClusterServiceVersion    | NotPresent |
        | CustomResourceDefinition | NotPresent |
      And OperatorGroup "${group}" does not exist
      And Subscription "greeter" does not exist
      And ClusterServiceVersion "greeter.v2" does not exist
      And there are 0 CustomResourceDefinitions labelled "operators.coreos.com/greeter.${NAMESPACE}"

  @id:P23
  Rule: Deleting a policy uninstalls nothing

    Scenario: A later policy still finds all that the deleted one installed
      Given a CatalogSource offers operator "greeter" with CRD "greetings.${ID}.example.com"
      And OperatorPolicy "greeter" is created as musthave in enforce mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      And OperatorPolicy "greeter" has condition "ClusterServiceVersionCompliant" = "True" with reason "InstallSucceeded"
      And OperatorGroup "greeter" is remembered
      And Subscription "greeter" is remembered
      And ClusterServiceVersion "greeter.v2" is remembered
      And CustomResourceDefinition "greetings.${ID}.example.com" is remembered
      When OperatorPolicy "greeter" is deleted
      Then as a precondition, OperatorPolicy "greeter" does not exist
      When OperatorPolicy "greeter" is created as mustnothave in inform mode
      And OperatorPolicy "greeter" is reconciled
      Then OperatorGroup "greeter" was not recreated
      And Subscription "greeter" was not recreated
      And ClusterServiceVersion "greeter.v2" was not recreated
      And CustomResourceDefinition "greetings.${ID}.example.com" was not recreated
