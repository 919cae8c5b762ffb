from forked import gherkube


def test_an_unseen_character_at_a_keyword_is_named(suite):
    action, check = 'ConfigMap "a" is deleted', 'ConfigMap "a" exists'
    cases = {
        "first": (f"Scenario: s\nGiven\u00a0{action}\nThen {check}", 3, "no-break space"),
        "later": (f"Scenario: s\nGiven {action}\nThen\u00a0{check}", 4, "no-break space"),
        "tab": (f"Scenario: s\nGiven\t{action}\nThen {check}", 3, "tab"),
        "unseen": (f"Scenario: s\n\u200bGiven {action}\nThen {check}", 3, "zero width space"),
        "heading": (f"Scenario\u00a0: s\nScenario: t\nThen {check}", 2, "no-break space"),
    }
    for name, (text, _, _) in cases.items():
        suite.write(f"features/{name}.feature", f"Feature: f\n{text}")
    suite.write("features/prose.feature", f"Feature: f\nIt takes 5\u00a0s.\nScenario: s\n* {check}")
    ran = gherkube(suite, "run")
    assert ran.status == 2
    for name, (_, line, cause) in cases.items():
        assert f"{name}.feature:{line}: A {cause} (U+" in ran.output
    assert "prose.feature:" not in ran.output
