Feature: Tags, prefixes, subjects, values and variables

  @id:W1 @requires:widgets @requires:audit @timeout:15s @mine
  Scenario: The text is rendered
    Given system "demo" is installed
    When file "widget.yaml" is applied
    Then within 3 seconds, ConfigMap "web" field ".data.text" is "hello"

  @id:K0
  Scenario: A known defect
    Given system "demo" is installed
    When file "widget.yaml" is applied
    Then within 0.1 seconds, Widget "web" field ".status.text" is "hello"

  @static
  Scenario: The config takes effect
    Given system "demo" is installed
    Then Namespace "${NAMESPACE}" has label "team" = "blue"
    And ClusterRole "demo" has label "patched" = "yes"
    And the "plain" manifests of system "demo" hold no Namespace

  @exclusive
  Scenario: Exclusive
    Given system "demo" is installed
    Then the scenario may stop system "demo"

  @quiet
  Scenario: Quiet
    Given system "demo" is installed
    Then the scenario may stop system "demo"

  @skip
  Scenario: Skipped by its tag
    Then ConfigMap "none" exists

  @requires:real-pods
  Scenario: Skipped for a capability
    Then ConfigMap "none" exists

  Scenario: Prefixes
    When within 1 minute, as manager "mine", file "settings.yaml" is applied
    Then within 5000 milliseconds, cm "settings" field ".data.mode" is owned by manager "mine"
    And for 10 milliseconds, ConfigMap "settings" exists
    And as user "nobody", applying this is rejected with "nobody":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
      """
    And for 0.01 seconds, as ServiceAccount "a", applying this is rejected with "${NAMESPACE}:a":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
      """
    And as ServiceAccount "a" in namespace "b", applying this is rejected with "account:b:a":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
      """

  Scenario: Subjects, values and variables
    When resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "a-${ID}", labels: {app: a}}
      immutable: true
      data: {colour: "${colour}", quote: 'a "b"'}
      """
    Then the only configmaps labelled "app=a" field ".data.colour" is "blue"
    And every cm labelled "app" in namespace "${NAMESPACE}" field ".immutable" is true
    And some ConfigMap labelled "app" field ".data.quote" is "a \"b\""
    And ConfigMap "a-${ID}" field ".data" is not null
    And the variable size is ${size}
