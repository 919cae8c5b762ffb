Feature: A hub and a spoke
  Background:
    Given system "hub" is installed
    And the kubeconfig of cluster "edge" is stored in Secret "edge" under key "kubeconfig"
    And file "parcel.yaml" is applied
    And on cluster "edge", ConfigMap "web" exists
    And Parcel "web" has condition "Ready" = "True"

  Scenario: delivered and recalled
    Then within 20 seconds, on cluster "edge", ConfigMap "web" field ".data.text" is "one"
    And ConfigMap "web" does not exist
    And on cluster "edge", system "hub" sent a "patch" request for ConfigMap "web"
    And on cluster "edge", system "hub" can "delete" "configmaps"
    And system "hub" cannot "delete" "configmaps"
    When Parcel "web" is deleted
    Then on cluster "edge", ConfigMap "web" does not exist

  Scenario: the hub's reconcile is evidence about the spoke
    When on cluster "edge", as manager "me", ConfigMap "web" is annotated with "note" = "mine"
    And Parcel "web" is reconciled
    Then on cluster "edge", ConfigMap "web" field ".metadata.annotations.note" is preserved

  Scenario: two hops
    Given system "demo" is installed
    When Parcel "web" field ".spec.mode" is set to "widget"
    Then on cluster "edge", Widget "web" has condition "Ready" = "True"
    And system "demo" sent a "patch" request for ConfigMap "web"
    And system "demo" can "watch" "widgets"
    And system "demo" serves "/readyz" containing "ok"

  Scenario: a script and an account on the spoke
    Given on cluster "edge", the script runs:
      """
      kubectl create serviceaccount only-here
      kubectl create rolebinding only-here --clusterrole=edit --serviceaccount="$NAMESPACE:only-here"
      """
    And on cluster "edge", ServiceAccount "only-here" can "delete" "configmaps"
    When as ServiceAccount "only-here", on cluster "edge", ConfigMap "web" is annotated with "a" = "b"
    Then on cluster "edge", ConfigMap "web" has annotation "a" = "b"
    And ServiceAccount "only-here" does not exist

  Scenario: reverted
    Given Parcel "web" is reconciled after setting ".spec.mode" to "revert"
    When on cluster "edge", ConfigMap "web" is annotated with "note" = "mine"
    And Parcel "web" is reconciled
    Then on cluster "edge", ConfigMap "web" field ".metadata.annotations.note" is preserved

  Scenario: early
    When Parcel "web" is patched with:
      """
      spec: {text: two, mode: report-first}
      """
    Then Parcel "web" has condition "Ready" = "True"
    And within 2 seconds, on cluster "edge", ConfigMap "web" field ".data.text" is "one"

  Scenario: a request to the spoke
    Then on cluster "edge", for 0.1 seconds, system "hub" sent no writes for ConfigMap "web"

  Scenario: a write to any cluster
    Then for 0.1 seconds, system "hub" sent no writes except for "parcels", "events"

  Scenario: a stranger's requests
    Given system "demo" is installed
    Then on cluster "default", for 0.1 seconds, system "demo" sent no writes for Parcel "web"

  Scenario: the spoke's reconcile is no evidence about the hub
    Given system "demo" is installed
    And on cluster "edge", resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: own}, spec: {text: one}}
      """
    And Secret "edge" is remembered
    When on cluster "edge", Widget "own" is reconciled
    Then Secret "edge" is unchanged

  Scenario: remembered elsewhere
    Given ServiceAccount "default" is remembered
    Then on cluster "edge", for 0.1 seconds, ServiceAccount "default" is unchanged

  Scenario: leak
    When Parcel "web" is reconciled after setting ".spec.mode" to "leak"
    Then within 0.1 seconds, Secret "edge" key "kubeconfig" is "other"

  Scenario: a crash on the spoke
    Given system "demo" is installed
    When on cluster "edge", resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: bad}, spec: {misbehave: crash}}
      """
    Then within 10 minutes, ConfigMap "never" exists
