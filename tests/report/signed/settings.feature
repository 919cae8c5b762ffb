Feature: Settings are stored
  A team keeps its settings in a ConfigMap, and its password in a Secret.

  Background:
    Given resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, labels: {team: "a-${ID}"}}
      data: {mode: fast, essay: "${essay}", app: '{"port": 80, "tls": true}'}
      ---
      apiVersion: v1
      kind: Secret
      metadata: {name: login}
      stringData: {password: hunter2-and-more, pin: "123", doc: '{"id": "xyz"}'}
      """

  @id:S10
  Rule: A setting can be read
    Whoever may read the namespace sees it.

    Scenario: Each kind of check shows what it saw
      This one has a description, too.

      When ConfigMap "settings" field ".data.mode" is remembered as "mode"
      Then ConfigMap "settings" field ".data.mode" is "${mode}"
      And ConfigMap "settings" field ".data.essay" contains "the end"
      And ConfigMap "settings" field ".data.limit" is absent
      And ConfigMap "settings" satisfies "self.data.mode.size() == 4"
      And ConfigMap "settings" matches:
        """
        metadata: {labels: {team: "a-${ID}"}}
        data: {mode: fast}
        """
      And there is 1 ConfigMap labelled "team"
      And ConfigMap "other" does not exist
      And ConfigMap "settings" key "app", decoded as JSON, field ".port" is 80
      And the settings please a check of the suite's own

  @id:S9 @id:S2
  Rule: A password is kept

    Scenario: No value of a Secret is shown
      When Secret "login" field ".data" is remembered as "all"
      And Secret "login" field ".data.pin" is remembered as "pin"
      Then Secret "login" satisfies "self.data.size() == 3"
      And Secret "login" matches:
        """
        stringData: {pin: "123"}
        """
      And Secret "login" field ".type" is not "${apiToken}"
      And Secret "login" key "doc", decoded as JSON, field ".id" is not "other"
      And the Secret pleases a check of the suite's own
