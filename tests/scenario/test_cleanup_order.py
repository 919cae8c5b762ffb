import json

from gherkube.clusters import lifecycle
from gherkube.kube.audit import CONTROLLERS_USER


def test_custom_resources_go_before_the_workload_that_might_finalize_them(demo):
    ran = demo.run_text(
        '''
        Feature: f
          Scenario: s
            Given system "demo" is installed
            When resources are applied:
              """
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: in-order}, spec: {}}
              ---
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: in-order}
              spec:
                replicas: 0
                selector: {matchLabels: {app: a}}
                template:
                  metadata: {labels: {app: a}}
                  spec: {containers: [{name: a, image: a}]}
              """
            Then Deployment "in-order" exists
        '''
    )
    assert ran.status == 0, ran.output
    log = lifecycle.cluster_in(lifecycle.kept_directory(demo.directory)).audit_log
    events = [json.loads(line) for line in log.read_text().splitlines() if '"in-order"' in line]
    own = [event for event in events if event["user"]["username"] != CONTROLLERS_USER]
    deleted = [event["objectRef"]["resource"] for event in own if event["verb"] == "delete"]
    assert deleted == ["widgets", "deployments"]
