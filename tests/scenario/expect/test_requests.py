def test_a_system_whose_requests_are_not_logged_gets_no_verdict(demo):
    demo.write(
        "unlogged/manifests.yaml",
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: unlogged, namespace: kube-system}
        spec:
          selector: {matchLabels: {app: unlogged}}
          template:
            metadata: {labels: {app: unlogged}}
            spec: {containers: [{name: main, image: example.com/unlogged}]}
        """,
    )
    config = demo.write(
        "unlogged.yaml", "systems: {unlogged: {install: [manifests: unlogged/manifests.yaml]}}"
    )
    ran = demo.run_text(
        """
        Feature: F
          Scenario: S
            Given system "unlogged" is installed
            Then for 0.1 seconds, system "unlogged" sent no writes for any ConfigMap
        """,
        f"--config={config}",
    )
    assert ran.status == 1, ran.output
    assert 'No verdict: system "unlogged" runs in kube-system' in ran.output
