Feature: An enforced mustnothave policy removes an operator, and nothing else

  Background:
    Given system "olmv0" is installed
    And system "operatorpolicy" is installed

  @id:P8
  Rule: By default the OperatorGroup, the Subscription and the CSV go, and CRDs stay

    Scenario Outline: A policy that informed is set to <action>
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      And Namespace "${NAMESPACE}" is remembered
      And OperatorPolicy "greeter" is created as mustnothave in inform mode
      And OperatorPolicy "greeter" is NonCompliant
      When OperatorPolicy "greeter" field ".spec.remediationAction" is set to "<action>"
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind                     | state      | name                        |
        | OperatorGroup            | NotPresent |                             |
        | Subscription             | NotPresent |                             |
        | ClusterServiceVersion    | NotPresent |                             |
        | CustomResourceDefinition | Kept       | greetings.${ID}.example.com |
      And OperatorGroup "greeter" does not exist
      And Subscription "greeter" does not exist
      And ClusterServiceVersion "greeter.v2" does not exist
      When OperatorPolicy "greeter" is reconciled
      Then CustomResourceDefinition "greetings.${ID}.example.com" was not recreated
      And CatalogSource "catalog" was not recreated
      And Namespace "${NAMESPACE}" was not recreated

      Examples:
        | action  |
        | enforce |
        | Enforce |

  @id:P9
  Rule: On request, every CRD of the operator goes

    Scenario: Both CRDs are deleted
      Given operator "greeter" is present with CRDs "greetings.${ID}.example.com" and "farewells.${ID}.example.com"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" has condition "CustomResourceDefinitionCompliant" = "True" with reason "RelevantCRDNotFound"
      And OperatorPolicy "greeter" is Compliant
      And CustomResourceDefinition "greetings.${ID}.example.com" does not exist
      And CustomResourceDefinition "farewells.${ID}.example.com" does not exist

  @id:P10
  Rule: Other operators survive

    Scenario: A neighbour with a similar name keeps its Subscription, CSV and CRD
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      And operator "greeter-pro" is present beside it with CRD "salutes.${ID}.example.com"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then Subscription "greeter" does not exist
      And ClusterServiceVersion "greeter.v2" does not exist
      And CustomResourceDefinition "greetings.${ID}.example.com" does not exist
      When OperatorPolicy "greeter" is reconciled
      Then Subscription "greeter-pro" is unchanged
      And ClusterServiceVersion "greeter-pro.v2" is unchanged
      And CustomResourceDefinition "salutes.${ID}.example.com" was not recreated

    Scenario: A copy of the CSV in another namespace stays, though it has the label
      Given operator "greeter" is present
      And resources are created:
        """
        {apiVersion: v1, kind: Namespace, metadata: {name: "other-${ID}"}}
        ---
        apiVersion: operators.coreos.com/v1alpha1
        kind: ClusterServiceVersion
        metadata:
          name: greeter.v2
          namespace: other-${ID}
          labels: {"operators.coreos.com/greeter.${NAMESPACE}": ""}
        """
      And ClusterServiceVersion "greeter.v2" in namespace "other-${ID}" is remembered
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then ClusterServiceVersion "greeter.v2" does not exist
      When OperatorPolicy "greeter" is reconciled
      Then ClusterServiceVersion "greeter.v2" in namespace "other-${ID}" is unchanged

  @id:P11
  Rule: CSVs and CRDs are found by label, even without a Subscription

    Scenario: What a deleted Subscription left behind is reported, then deleted
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      And Subscription "greeter" is deleted
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind                     | state      | name                        |
        | Subscription             | NotPresent |                             |
        | ClusterServiceVersion    | Present    | greeter.v2                  |
        | CustomResourceDefinition | Present    | greetings.${ID}.example.com |
      When OperatorPolicy "greeter" field ".spec.remediationAction" is set to "enforce"
      Then ClusterServiceVersion "greeter.v2" does not exist
      And CustomResourceDefinition "greetings.${ID}.example.com" does not exist
      And OperatorPolicy "greeter" is Compliant

    Scenario: A long label is cut to 63 characters, and loses its trailing dot
      Given resources are created:
        """
        apiVersion: operators.coreos.com/v1alpha1
        kind: ClusterServiceVersion
        metadata:
          name: long.v2
          labels: {operators.coreos.com/an-operator-whose-name-takes-up-all-of-sixty-two-letters-by-it: ""}
        """
      When OperatorPolicy "long" is created as mustnothave in enforce mode with:
        """
        subscription: {name: an-operator-whose-name-takes-up-all-of-sixty-two-letters-by-it}
        """
      Then ClusterServiceVersion "long.v2" does not exist

  @id:P12
  Rule: Every labelled CSV is handled, whatever versions says

    Scenario: A failed older CSV is reported and deleted with the current one
      Given operator "greeter" is present
      And a ClusterServiceVersion "greeter.v1" of operator "greeter" appears
      And ClusterServiceVersion "greeter.v1" field ".status.phase" is set to "Failed"
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        versions: [greeter.v2]
        """
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind                  | state   | name                   |
        | ClusterServiceVersion | Present | greeter.v1, greeter.v2 |
      And OperatorPolicy "greeter" field ".status.history[0].message" matches "ClusterServiceVersions \(greeter.(v1, greeter.v2|v2, greeter.v1)\) are present"
      When OperatorPolicy "greeter" field ".spec.remediationAction" is set to "enforce"
      Then ClusterServiceVersion "greeter.v1" does not exist
      And ClusterServiceVersion "greeter.v2" does not exist
      And OperatorPolicy "greeter" is Compliant

  @id:P13
  Rule: An object that is being deleted is waited for

    Scenario Outline: A held <kind> is not deleted again, and the rest goes
      Given operator "greeter" is present with CRD "greetings.${ID}.example.com"
      And <kind> "<name>" is held by a finalizer
      And <kind> "<name>" is deleted
      When OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind   | state   | name   |
        | <kind> | Present | <name> |
      When OperatorPolicy "greeter" field ".spec.remediationAction" is set to "enforce"
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind                     | state          | name                        |
        | OperatorGroup            | <group>        | greeter                     |
        | Subscription             | <subscription> | greeter                     |
        | ClusterServiceVersion    | <csv>          | greeter.v2                  |
        | CustomResourceDefinition | <crd>          | greetings.${ID}.example.com |
      When OperatorPolicy "greeter" is remembered
      And OperatorPolicy "greeter" is reconciled
      Then OperatorPolicy "greeter" field ".status.history" is unchanged
      And system "operatorpolicy" sent no writes for <kind> "<name>"
      When <kind> "<name>" is released
      Then <kind> "<name>" does not exist
      And OperatorPolicy "greeter" is Compliant

      Examples:
        | kind                     | name                        | group      | subscription | csv        | crd        |
        | OperatorGroup            | greeter                     | Deleting   | NotPresent   | NotPresent | NotPresent |
        | Subscription             | greeter                     | NotPresent | Deleting     | NotPresent | NotPresent |
        | ClusterServiceVersion    | greeter.v2                  | NotPresent | NotPresent   | Deleting   | NotPresent |
        | CustomResourceDefinition | greetings.${ID}.example.com | NotPresent | NotPresent   | NotPresent | Deleting   |

    Scenario: The policy's own deletion is held up
      Given operator "greeter" is present
      And ClusterServiceVersion "greeter.v2" is held by a finalizer
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind                  | state    | name       |
        | ClusterServiceVersion | Deleting | greeter.v2 |
      When ClusterServiceVersion "greeter.v2" is released
      Then OperatorPolicy "greeter" is Compliant

  @id:P14
  Rule: An object that reappears is noticed

    Scenario Outline: A new <kind> is reported under inform
      Given OperatorPolicy "greeter" is created as mustnothave in inform mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      And OperatorPolicy "greeter" is Compliant
      When a <kind> "<name>" of operator "greeter" appears
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind   | state   | name   |
        | <kind> | Present | <name> |

      Examples:
        | kind                     | name                        |
        | OperatorGroup            | greeter                     |
        | Subscription             | greeter                     |
        | ClusterServiceVersion    | greeter.v2                  |
        | CustomResourceDefinition | greetings.${ID}.example.com |

    Scenario Outline: A new <kind> is deleted under enforce
      Given OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        removalBehavior: {customResourceDefinitions: Delete}
        """
      And OperatorPolicy "greeter" is Compliant
      When a <kind> "<name>" of operator "greeter" appears
      Then <kind> "<name>" does not exist
      And OperatorPolicy "greeter" is Compliant

      Examples:
        | kind                     | name                        |
        | OperatorGroup            | greeter                     |
        | Subscription             | greeter                     |
        | ClusterServiceVersion    | greeter.v2                  |
        | CustomResourceDefinition | greetings.${ID}.example.com |
