Feature: Services have endpoints

  Background:
    Given system "web" is installed
    And Pod "web-0" in namespace "conformance" field ".status.podIP" is remembered as "first"
    And Pod "web-1" in namespace "conformance" field ".status.podIP" is remembered as "second"

  Scenario: A headless Service lists its pods by address and host name
    Then Endpoints "web" in namespace "conformance" satisfies "self.subsets[0].addresses.exists(a, a.ip == '${first}' && a.hostname == 'web-0')"
    And the only EndpointSlice labelled "kubernetes.io/service-name=web" in namespace "conformance" satisfies "self.endpoints.exists(e, e.addresses == ['${second}'] && e.conditions.ready)"

  Scenario: Endpoints follow a workload as it shrinks
    Given resources are applied:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata: {labels: {app: api}}
          spec: {containers: [{name: main, image: "example.com/gherkube/conformance:latest", imagePullPolicy: Never}]}
      """
    And Deployment "api" finishes rolling out
    When resources are applied:
      """
      {apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80}]}}
      """
    Then Endpoints "api" satisfies "size(self.subsets[0].addresses) == 2"
    When Deployment "api" field ".spec.replicas" is set to 1
    Then Endpoints "api" satisfies "size(self.subsets[0].addresses) == 1"

  Scenario: Endpoints that are written by hand get a slice
    When resources are applied:
      """
      {apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {ports: [{port: 80}]}}
      ---
      {apiVersion: v1, kind: Endpoints, metadata: {name: outside}, subsets: [{addresses: [{ip: 192.0.2.7}], ports: [{port: 80}]}]}
      """
    Then the only EndpointSlice labelled "kubernetes.io/service-name=outside" field ".endpoints[0].addresses[0]" is "192.0.2.7"

  @requires:dns
  Scenario: A pod reaches another by its name in a headless Service
    When the script runs:
      """
      get='import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'
      until kubectl -n conformance exec web-0 -- python3 -c "$get" http://web-1.web.conformance.svc:8080
      do sleep 0.1; done
      """
    Then the script output contains "this is web-1"
