Feature: Claims that something did not happen

  Background:
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True" with reason "Rendered" and message containing "Map is up"

  Scenario: Edits survive a verified reconcile, whose own writes are no changes
    Given ConfigMap "web" is remembered
    And Widget "web" is remembered
    When ConfigMap "web" is annotated with "note" = "first"
    And ConfigMap "web" is annotated with "note" = "last"
    And ConfigMap "web" key "mine" is set to ""
    And Widget "web" is reconciled
    Then ConfigMap "web" annotation "note" is preserved
    And the changes to ConfigMap "web" are preserved
    And ConfigMap "web" is unchanged except ".metadata.annotations.note", ".data.mine"
    And ConfigMap "web" field ".data.text" is unchanged
    And ConfigMap "web" was not recreated
    And Widget "web" is unchanged
    And Widget "web" field ".spec.text" is preserved

  # says: .metadata.annotations.note: expected "mine", found nothing
  Scenario: An annotation that is taken off and put straight back
    Given Widget "web" field ".spec.misbehave" is set to "flicker"
    When ConfigMap "web" is annotated with "note" = "mine"
    And ConfigMap "web" has annotation "flickered" = "yes"
    And Widget "web" is reconciled
    Then ConfigMap "web" has annotation "note" = "mine"
    And ConfigMap "web" annotation "note" is preserved

  # says: was deleted
  Scenario: An object that is deleted and made again
    Given Widget "web" field ".spec.misbehave" is set to "recreate"
    And ConfigMap "web" is remembered
    When ConfigMap "web" is annotated with "note" = "mine"
    And ConfigMap "web" field ".metadata.uid" has changed
    And Widget "web" is reconciled
    Then ConfigMap "web" was not recreated

  # says: no reconcile was observed
  Scenario: A reconcile before the last action is no evidence
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "web" is reconciled
    And ConfigMap "web" is labelled with "team" = "blue"
    Then ConfigMap "web" annotation "note" is preserved

  # says: no reconcile was observed
  Scenario: A reconcile before the remembering is no evidence
    When Widget "web" is reconciled
    And ConfigMap "web" is remembered
    Then ConfigMap "web" is unchanged

  # says: by a built-in controller, not by the system
  Scenario: A built-in controller's reconcile is no evidence for a system
    Given file "deployment.yaml" is applied
    When Deployment "web" is annotated with "note" = "mine"
    And Deployment "web" is reconciled after setting ".spec.revisionHistoryLimit" to 5
    Then Deployment "web" annotation "note" is preserved

  # says: was not reconciled
  Scenario: A toggle that nobody observes
    When Widget "web" field ".spec.misbehave" is set to "ignore"
    Then within 0.3 seconds, Widget "web" is reconciled

  # says: showed generation 9 as observed before
  Scenario: A status that runs ahead shows no reconcile
    When Widget "web" field ".spec.misbehave" is set to "ignore"
    And Widget "web" field ".status.observedGeneration" is set to 9
    Then Widget "web" is reconciled after setting ".spec.tick" to 7

  # says: it was not repaired
  Scenario: Tampering that nobody repairs
    Then within 0.3 seconds, ConfigMap "web" field ".data.other" is repaired after being set to "x"

  # says: had that value already
  Scenario: Tampering that changes nothing
    Then ConfigMap "web" field ".data.text" is repaired after being set to "hello"

  # says: generation
  Scenario: A condition of an older generation
    When Widget "web" field ".spec.misbehave" is set to "ignore"
    Then within 0.3 seconds, Widget "web" has condition "Ready" = "True"

  # says: found "changed"
  Scenario: A value that was superseded before the step began
    When Widget "web" field ".spec.text" is set to "changed"
    And ConfigMap "web" key "text" is "changed"
    Then within 0.3 seconds, ConfigMap "web" key "text" is "hello"

  # says: never set .metadata.annotations.nte
  Scenario: A misspelt key is not preserved
    When ConfigMap "web" is annotated with "note" = "mine"
    Then for 0.1 seconds, ConfigMap "web" annotation "nte" is preserved

  # says: nothing can be preserved
  Scenario: No changes are not preserved changes
    Then for 0.1 seconds, the changes to Widget "web" are preserved

  # says: was not there when the object was remembered
  Scenario: A misspelt field is not unchanged
    Given ConfigMap "web" is remembered
    Then for 0.1 seconds, ConfigMap "web" field ".data.txet" is unchanged

  # says: is remembered` earlier
  Scenario: Unchanged since when
    Then for 0.1 seconds, ConfigMap "web" is unchanged

  # says: .data.text: expected "mine", found "hello"
  Scenario: A write that the operator undoes
    When ConfigMap "web" key "text" is set to "mine"
    And Widget "web" is reconciled after setting ".spec.tick" to 7
    Then the changes to ConfigMap "web" are preserved

  # says: it has not changed
  Scenario: A recipe's write is no change
    Given Widget "web" field ".spec.tick" is set to 1
    And Widget "web" is remembered
    When Widget "web" is reconciled
    Then within 0.3 seconds, Widget "web" field ".spec.tick" has changed

  Scenario: Removals, lists and second applies are preserved as last written
    When Widget "web" field ".spec.extra" is set to null
    And Widget "web" is patched with:
      """
      spec: {extra: {items: [{name: a, size: 1}, {name: b}], gone: soon}}
      """
    And Widget "web" field ".spec.extra.items[?(@.name=='a')].size" is set to 2
    And Widget "web" field ".spec.extra.gone" is removed
    And resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web, labels: {a: b}}, spec: {text: x}}
      """
    And file "widget.yaml" is applied
    And Widget "web" is reconciled
    Then the changes to Widget "web" are preserved
    And Widget "web" field ".spec.extra.items[0].size" is 2
    And Widget "web" field ".metadata.labels.a" is absent

  # says: expected 1 rollouts, and this change began number 2
  Scenario: A restart that is reverted is two rollouts
    Given file "deployment.yaml" is applied
    And Deployment "web" is remembered
    When Deployment "web" is restarted
    And Deployment "web" field ".spec.template.metadata.annotations" is removed
    Then for 0.1 seconds, Deployment "web" rolled out 1 time

  # says: expected 1 rollouts, found 0
  Scenario: A paused Deployment starts no rollout
    Given file "deployment.yaml" is applied
    And Deployment "web" is remembered
    When Deployment "web" field ".spec.paused" is set to true
    And Deployment "web" field ".spec.template.spec.containers[0].image" is set to "other"
    Then within 0.3 seconds, Deployment "web" rolled out 1 time

  # says: expected 1 rollouts, found 0
  Scenario: No rollout is not one
    Given file "deployment.yaml" is applied
    And Deployment "web" is remembered
    Then within 0.3 seconds, Deployment "web" rolled out 1 time

  Scenario: A quiet object settles
    Then ConfigMap "web" settles

  # says: keeps changing
  # says: .metadata.annotations.tick
  Scenario: A hot loop does not settle
    When Widget "web" field ".spec.misbehave" is set to "hot-loop"
    And ConfigMap "web" field ".metadata.annotations.tick" matches "\d"
    Then within 0.5 seconds, ConfigMap "web" settles

  Scenario: Nothing happens while the system is stopped, and it catches up once started
    When system "demo" is stopped
    And Widget "web" field ".spec.text" is set to "later"
    Then for 0.2 seconds, ConfigMap "web" key "text" is "hello"
    When system "demo" is started
    Then ConfigMap "web" key "text" is "later"
    When system "demo" is restarted
    Then Widget "web" is reconciled

  Scenario: A system that is left stopped
    When system "demo" is stopped
    Then there are 0 Pods in namespace "demo-system"

  Scenario: The next scenario finds it running
    Then Widget "web" is reconciled

  Rule: The last entry of a name in env wins

    Background:
      Given resources are applied:
        """
        apiVersion: v1
        kind: PodTemplate
        metadata: {name: t}
        template: {spec: {containers: [{name: a, image: a, env: [{name: LEVEL, value: info}]}]}}
        """
      And PodTemplate "t" field ".template.spec.containers[0].env[0].value" is set to "debug"

    # says: a later entry of `env` overrides it
    Scenario: Another entry of that name is appended
      When the script runs:
        """
        kubectl patch podtemplate t --type json -p '[{"op": "add",
          "path": "/template/spec/containers/0/env/-", "value": {"name": "LEVEL", "value": "info"}}]'
        """
      Then for 0.1 seconds, the changes to PodTemplate "t" are preserved

    Scenario: An entry of another name is appended
      When the script runs:
        """
        kubectl patch podtemplate t --type json -p '[{"op": "add",
          "path": "/template/spec/containers/0/env/-", "value": {"name": "MODE", "value": "info"}}]'
        """
      Then for 0.1 seconds, the changes to PodTemplate "t" are preserved
