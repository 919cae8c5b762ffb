Feature: A mustnothave policy reports what is left of an operator

  Background:
    Given system "olmv0" is installed
    And system "operatorpolicy" is installed

  @id:P3
  Rule: The verdict sums up the other eight conditions

    Scenario: Every condition is good, one of them by being False
      When OperatorPolicy "greeter" is created as mustnothave in inform mode
      Then OperatorPolicy "greeter" is Compliant
      And OperatorPolicy "greeter" has condition "CatalogSourcesUnhealthy" = "False"
      And OperatorPolicy "greeter" sums up its conditions

    Scenario Outline: One <kind> is enough to break compliance
      Given a <kind> "<name>" of operator "greeter" appears
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" is NonCompliant
      And OperatorPolicy "greeter" has condition "<kind>Compliant" = "False" with reason "<kind>Present"
      And OperatorPolicy "greeter" sums up its conditions

      Examples:
        | kind                     | name                        |
        | OperatorGroup            | greeter                     |
        | Subscription             | greeter                     |
        | ClusterServiceVersion    | greeter.v2                  |
        | CustomResourceDefinition | greetings.${ID}.example.com |

  @id:P4
  Rule: Where nothing is installed, the policy is Compliant and creates nothing

    Scenario Outline: In <mode> mode, with <place> namespace
      When OperatorPolicy "greeter" is created as mustnothave in <mode> mode with:
        """
        subscription: {namespace: "<namespace>"}
        """
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind                     | state      |
        | OperatorGroup            | NotPresent |
        | Subscription             | NotPresent |
        | ClusterServiceVersion    | NotPresent |
        | CustomResourceDefinition | NotPresent |
      And OperatorPolicy "greeter" has condition "ValidPolicySpec" = "True" with reason "PolicyValidated"
      And there are 0 OperatorGroups
      And there are 0 Subscriptions
      And Namespace "absent-${ID}" does not exist

      Examples:
        | mode    | place     | namespace    |
        | inform  | an empty  | ${NAMESPACE} |
        | enforce | an empty  | ${NAMESPACE} |
        | enforce | a missing | absent-${ID} |

  @id:P5
  Rule: Inform reports what enforce would delete, and writes to none of it

    Background:
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """

    Scenario: All four kinds are Present, and stay as they are
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind                     | state   | name                        |
        | OperatorGroup            | Present | greeter                     |
        | Subscription             | Present | greeter                     |
        | ClusterServiceVersion    | Present | greeter.v2                  |
        | CustomResourceDefinition | Present | greetings.${ID}.example.com |
      When OperatorPolicy "greeter" is reconciled
      Then the OperatorGroup, Subscription and CSV of operator "greeter" are unchanged
      And CustomResourceDefinition "greetings.${ID}.example.com" is unchanged except ".status"

    Scenario: No write is even tried
      When OperatorPolicy "greeter" is reconciled
      Then system "operatorpolicy" sent no writes for any OperatorGroup
      And system "operatorpolicy" sent no writes for any Subscription
      And system "operatorpolicy" sent no writes for any InstallPlan
      And system "operatorpolicy" sent no writes for any ClusterServiceVersion
      And system "operatorpolicy" sent no writes for any Deployment
      And system "operatorpolicy" sent no writes for CustomResourceDefinition "greetings.${ID}.example.com"

  @id:P6
  Rule: A kind set to Keep is Kept, and untouched

    Scenario Outline: In <mode> mode, only the <kind> is kept
      Given operator "greeter" is present
      When OperatorPolicy "greeter" is created as mustnothave in <mode> mode with:
        """
        removalBehavior: {<field>: Keep}
        """
      Then OperatorPolicy "greeter" is <verdict> and reports:
        | kind                  | state          | name       |
        | OperatorGroup         | <group>        | greeter    |
        | Subscription          | <subscription> | greeter    |
        | ClusterServiceVersion | <csv>          | greeter.v2 |
      When OperatorPolicy "greeter" is reconciled
      Then <kind> "<name>" is unchanged

      Examples:
        | mode    | field                  | kind                  | name       | verdict      | group      | subscription | csv        |
        | inform  | operatorGroups         | OperatorGroup         | greeter    | NonCompliant | Kept       | Present      | Present    |
        | inform  | subscriptions          | Subscription          | greeter    | NonCompliant | Present    | Kept         | Present    |
        | inform  | clusterServiceVersions | ClusterServiceVersion | greeter.v2 | NonCompliant | Present    | Present      | Kept       |
        | enforce | operatorGroups         | OperatorGroup         | greeter    | Compliant    | Kept       | NotPresent   | NotPresent |
        | enforce | subscriptions          | Subscription          | greeter    | Compliant    | NotPresent | Kept         | NotPresent |
        | enforce | clusterServiceVersions | ClusterServiceVersion | greeter.v2 | Compliant    | NotPresent | NotPresent   | Kept       |

    Scenario Outline: In <mode> mode, keeping all four is Compliant
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      When OperatorPolicy "greeter" is created as mustnothave in <mode> mode with:
        """
        removalBehavior:
          operatorGroups: Keep
          subscriptions: Keep
          clusterServiceVersions: Keep
          customResourceDefinitions: Keep
        """
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind                     | state | name                        |
        | OperatorGroup            | Kept  | greeter                     |
        | Subscription             | Kept  | greeter                     |
        | ClusterServiceVersion    | Kept  | greeter.v2                  |
        | CustomResourceDefinition | Kept  | greetings.${ID}.example.com |
      When OperatorPolicy "greeter" is reconciled
      Then the OperatorGroup, Subscription and CSV of operator "greeter" are unchanged
      And CustomResourceDefinition "greetings.${ID}.example.com" is unchanged except ".status"

      Examples:
        | mode    |
        | inform  |
        | enforce |

  @id:P7
  Rule: InstallPlans, Deployments and CatalogSources are ignored

    Background:
      Given operator "greeter" is present

    Scenario: A failed plan and a broken catalog are no violation
      Given InstallPlan "greeter" field ".status.phase" is set to "Failed"
      And CatalogSource "catalog" field ".status.connectionState.lastObservedState" is set to "TRANSIENT_FAILURE"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        removalBehavior: {subscriptions: Keep, clusterServiceVersions: Keep}
        """
      Then OperatorPolicy "greeter" is Compliant
      And OperatorPolicy "greeter" matches:
        """
        status:
          conditions:
          - type: InstallPlanCompliant
            status: "True"
            reason: InstallPlanNotApplicable
            message: MustNotHave policies ignore kind InstallPlan
          - type: DeploymentCompliant
            status: "True"
            reason: DeploymentNotApplicable
            message: MustNotHave policies ignore kind Deployment
          - type: CatalogSourcesUnhealthy
            status: "False"
            reason: CatalogSourceNotApplicable
            message: MustNotHave policies ignore kind CatalogSource
        """
      When OperatorPolicy "greeter" is reconciled
      Then InstallPlan "greeter" was not recreated
      And Deployment "greeter" was not recreated
      And CatalogSource "catalog" was not recreated

    Scenario: A removal leaves the plan and the Deployment to the garbage collector
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then OperatorPolicy "greeter" has condition "InstallPlanCompliant" = "True" with reason "NoInstallPlansFound"
      And InstallPlan "greeter" does not exist
      And Deployment "greeter" does not exist
      When OperatorPolicy "greeter" is reconciled
      Then system "operatorpolicy" sent no "delete" request for InstallPlan "greeter"
      And system "operatorpolicy" sent no "delete" request for Deployment "greeter"
      And system "operatorpolicy" sent no "delete" request for CatalogSource "catalog"

  @id:P24
  Rule: Each change is announced, also one that lasts only a moment

    Scenario: The owner hears what was found before it hears what was deleted
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      And resources are created:
        """
        {apiVersion: v1, kind: ConfigMap, metadata: {name: parent}}
        """
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode, owned by ConfigMap "parent", with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then ConfigMap "parent" has event "policy: ${NAMESPACE}/greeter" containing "NonCompliant; the policy spec is valid"
      And ConfigMap "parent" has these events in order:
        | message                       |
        | the OperatorGroup is present  |
        | the OperatorGroup was deleted |
      And ConfigMap "parent" has these events in order:
        | message                      |
        | the Subscription is present  |
        | the Subscription was deleted |
      And ConfigMap "parent" has these events in order:
        | message                                            |
        | the ClusterServiceVersion (greeter.v2) is present  |
        | the ClusterServiceVersion (greeter.v2) was deleted |
      And ConfigMap "parent" has these events in order:
        | message                                  |
        | the CustomResourceDefinition is present  |
        | the CustomResourceDefinition was deleted |

    Scenario: Without an owner, only the history tells, newest first
      Given a Subscription "greeter" of operator "greeter" appears
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then OperatorPolicy "greeter" field ".status.history[0].message" matches "^Compliant; .*the Subscription is not present"
      And OperatorPolicy "greeter" field ".status.history[1].message" contains "the Subscription was deleted"
      And OperatorPolicy "greeter" field ".status.history[2].message" contains "the Subscription is present"
      When OperatorPolicy "greeter" is reconciled
      Then there are 0 Events
