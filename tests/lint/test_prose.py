from forked import gherkube

CHECK = 'Then ConfigMap "a" exists'


def test_prose_is_not_taken_for_a_step(suite):
    suite.write(
        "features/prose.feature",
        f"""
        Feature: Prose
          The operator calls this "drift",
          and it fixes it
          when it can. An owner says "no".
          Given time, all is well.
          For example: this.

          Scenario: s
            They say "so".
            {CHECK}
        """,
    )
    ran = gherkube(suite, "lint")
    assert (ran.status, ran.output) == (0, "1 scenario: 0 errors, 0 warnings\n")


def test_a_step_behind_a_bullet(suite):
    suite.write("features/a.feature", f"Feature: f\nScenario: s\n- {CHECK}\n- a note\n{CHECK}")
    ran = gherkube(suite, "lint")
    assert 'Remove the "-"' in ran.output
    assert "1 error," in ran.output
