Feature: An OperatorGroup is deleted only if it is the operator's alone

  Background:
    Given system "olmv0" is installed
    And system "operatorpolicy" is installed
    And operator "greeter" is present

  @id:P15
  Rule: Of several groups in the namespace, none is deleted

    Scenario: Two groups, one of them the policy's
      Given an OperatorGroup "second" of operator "other" appears
      And OperatorGroup "second" is remembered
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then OperatorPolicy "greeter" has condition "OperatorGroupCompliant" = "False" with reason "TooManyOperatorGroups" and message containing "more than one OperatorGroup"
      And OperatorPolicy "greeter" is NonCompliant
      When OperatorPolicy "greeter" is reconciled
      Then OperatorGroup "greeter" is unchanged
      And OperatorGroup "second" is unchanged

  @id:P16
  Rule: A group stays for as long as another Subscription uses it

    Scenario: The group goes when the other Subscription does
      Given a Subscription "other" of operator "other" appears
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind          | state      | name    |
        | OperatorGroup | Kept       | greeter |
        | Subscription  | NotPresent |         |
      When OperatorPolicy "greeter" is reconciled
      Then OperatorGroup "greeter" is unchanged
      When Subscription "other" is deleted
      Then OperatorGroup "greeter" does not exist
      And OperatorPolicy "greeter" is Compliant and reports:
        | kind          | state      |
        | OperatorGroup | NotPresent |

    Scenario: The policy's own Subscription does not count, but another does
      When OperatorPolicy "greeter" is created as mustnothave in inform mode
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind          | state   | name    |
        | OperatorGroup | Present | greeter |
      When a Subscription "other" of operator "other" appears
      Then OperatorPolicy "greeter" is NonCompliant and reports:
        | kind          | state | name    |
        | OperatorGroup | Kept  | greeter |

  @id:P17
  Rule: A group that is not the policy's is left alone

    Scenario Outline: The policy names <which>
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        operatorGroup: <group>
        """
      Then OperatorPolicy "greeter" is Compliant and reports:
        | kind          | state      |
        | OperatorGroup | NotPresent |
      When OperatorPolicy "greeter" is reconciled
      Then OperatorGroup "greeter" is unchanged

      Examples:
        | which         | group           |
        | another group | {name: another} |
        | no group      | null            |

    Scenario: A policy that names no group deletes one with the default generated name
      Given OperatorGroup "greeter" is deleted
      And resources are created:
        """
        apiVersion: operators.coreos.com/v1
        kind: OperatorGroup
        metadata: {generateName: "${NAMESPACE}-"}
        """
      And the name of the only OperatorGroup is remembered as "group"
      When OperatorPolicy "greeter" is created as mustnothave in enforce mode with:
        """
        operatorGroup: null
        """
      Then OperatorGroup "${group}" does not exist

  @id:P18
  Rule: A group that has an owner is Kept

    Scenario Outline: In <mode> mode
      Given OperatorGroup "greeter" is given the owner CatalogSource "catalog"
      And OperatorGroup "greeter" is remembered
      When OperatorPolicy "greeter" is created as mustnothave in <mode> mode
      Then OperatorPolicy "greeter" is <verdict> and reports:
        | kind          | state | name    |
        | OperatorGroup | Kept  | greeter |
      When OperatorPolicy "greeter" is reconciled
      Then OperatorGroup "greeter" is unchanged

      Examples:
        | mode    | verdict      |
        | inform  | NonCompliant |
        | enforce | Compliant    |
