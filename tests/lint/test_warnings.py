import pytest
from forked import gherkube

OWN_SENTENCES = '''
from gherkube import check

@check("nothing was sent", needs_evidence=True)
def _():
    """Looks at the outbox."""

@check("nothing was received")
def _():
    """Needs evidence."""
'''


def test_warnings_do_not_stop_anything(suite):
    suite.write(
        "features/a.feature",
        """
        Feature: f
          @exclusiv @requires:reel-pods
          Scenario: s
            When Pod "a" is deleted

          Scenario: t
            When Pod "a" is labelled with "a" = "b"
            Then Pod "a" label "a" is preserved
        """,
    )
    ran = gherkube(suite, "lint")
    assert ran.status == 0
    for says in (
        "@exclusive?",
        '"real-pods"?',
        "a.feature:3: warning: This scenario checks nothing",
    ):
        assert says in ran.output
    assert "a.feature:8: warning: No reconcile follows the last action" in ran.output


def test_the_trait_and_not_the_docstring_says_that_a_sentence_needs_evidence(suite):
    suite.write("conftest.py", OWN_SENTENCES)
    suite.write(
        "features/a.feature",
        """
        Feature: f
          Scenario: s
            When Pod "a" is deleted
            Then nothing was sent
            And nothing was received
        """,
    )
    ran = gherkube(suite, "lint")
    assert "a.feature:4: warning: No reconcile follows the last action" in ran.output
    assert ran.output.endswith("0 errors, 1 warning\n")
    assert "Looks at the outbox. Needs evidence." in gherkube(suite, "steps", "outbox").output


def test_the_config_may_acknowledge_a_capability_that_it_lacks_but_no_mistaken_tag(suite):
    suite.write("gherkube.yaml", "acknowledge: {always-skipped: Not yet., ignored-tag: No matter.}")
    suite.write(
        "features/a.feature",
        """
        Feature: f
          @exclusiv @requires:magic
          Scenario: s
            Then Pod "a" exists
        """,
    )
    ran = gherkube(suite, "lint")
    assert "@exclusive?" in ran.output
    assert ran.output.endswith("0 errors, 1 warning, 1 acknowledged warning\n")


def test_a_check_in_the_set_up_does_not_check_the_when(suite):
    steps = 'Given Pod "a" exists\nScenario: s\nWhen Pod "a" is deleted'
    steps += '\nScenario: t\nGiven Pod "b" exists'
    suite.write("features/a.feature", f"Feature: f\nBackground:\n{steps}")
    output = gherkube(suite, "lint").output
    assert "a.feature:4: warning: This scenario checks nothing" in output
    assert "1 warning" in output


@pytest.mark.cluster
def test_a_misspelt_tag_in_the_selection(suite):
    scenarios = [f"@{tag}\nScenario: {tag}\nThen there are 0 Pods" for tag in ("smoke", "upgrade")]
    suite.write("features/a.feature", "\n".join(["Feature: f", *scenarios]))
    output = suite.command("run", "--tags", "(@smoke or @upgarde) and not @wip").output
    assert "Did you mean @upgrade?" in output
    assert "1 warning" in output
