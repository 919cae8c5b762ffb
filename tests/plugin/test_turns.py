import itertools


def test_an_exclusive_scenario_overlaps_no_other(demo):
    scenarios = [
        f"""
        {"@exclusive" if number % 3 == 0 else ""}
        Scenario: {number}
          Then for 0.3 seconds, ConfigMap "none" does not exist
        """
        for number in range(9)
    ]
    ran = demo.run_text("Feature: f\n" + "".join(scenarios), "-n", "2")
    assert ran.status == 0, ran.output
    spans = {
        int(name): (step["started"], step["started"] + step["seconds"])
        for name, result in ran.scenarios.items()
        for step in result["steps"]
    }
    overlapping = {
        number
        for a, b in itertools.combinations(spans, 2)
        if spans[a][0] < spans[b][1] and spans[b][0] < spans[a][1]
        for number in (a, b)
    }
    assert len(spans) == 9
    assert not overlapping & {0, 3, 6}


def test_a_finalizer_that_nobody_removes_fails_the_clean_up(demo):
    ran = demo.run_text(
        '''
        Feature: f
          @timeout:3s
          Scenario: s
            When resources are applied:
              """
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: held, finalizers: [example.com/never]}
              """
            Then ConfigMap "held" exists
            And the script runs:
              """
              echo "$NAMESPACE" > ../held-namespace
              """
        '''
    )
    namespace = (demo.directory / "held-namespace").read_text().strip()
    released = demo.run_text(
        f"""
        Feature: f
          Scenario: s
            When ConfigMap "held" in namespace "{namespace}" field ".metadata.finalizers" is removed
            Then ConfigMap "held" in namespace "{namespace}" does not exist
        """
    )
    assert (ran.status, released.status) == (1, 0)
    assert 'ConfigMap "held" was still there' in ran.scenarios["s"]["cleanup_failure"]
    assert "example.com/never" in ran.output
