Feature: The ClusterObjectSet schema guards what a revision is

  Background:
    Given system "olm" is installed

  @id:O13 @static
  Rule: The schema refuses edits to a set's phases and revision

    Scenario Outline: The <field> cannot be edited
      Given a ClusterObjectSet "app-${ID}" is created with:
        """
        phases:
        - {name: config, objects: [ref: {name: content, key: settings}]}
        """
      Then applying this is rejected with "<field> is immutable":
        """
        apiVersion: olm.operatorframework.io/v1
        kind: ClusterObjectSet
        metadata: {name: "app-${ID}"}
        spec:
          <field>: <value>
        """

      Examples:
        | field               | value                                                          |
        | phases              | [{name: config, objects: [ref: {name: other, key: settings}]}] |
        | revision            | 2                                                              |
        | collisionProtection | None                                                           |
