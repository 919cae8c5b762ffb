import pytest

from gherkube.checks.progress import has_reconciled, is_behind


def thing(overall, *conditions):
    listed = [{"type": t, "status": s, "observedGeneration": g} for t, s, g in conditions]
    status = {"conditions": listed} | ({"observedGeneration": overall} if overall else {})
    return {"metadata": {"generation": 2}, "status": status}


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (thing(2), True),
        (thing(1, ("Ready", "True", 1)), False),
        (thing(1, ("Ready", "True", 1), ("Reconciling", "True", 2)), False),
        (thing(1, ("Progressing", "True", 2)), False),
        (thing(1, ("Ready", "False", 2), ("Reconciling", "True", 2)), True),  # Flux, retrying
        (thing(None, ("Ready", "Unknown", 2)), False),
        (thing(None, ("Progressing", "True", 2)), True),  # OLMv1 ends with this
        (thing(None, ("Ready", "True", 2)), True),
    ],
)
def test_a_reconcile_that_has_only_begun_has_no_result(obj, expected):
    assert has_reconciled(obj, 2) is expected
    assert is_behind(obj, 2) is not expected


def test_a_status_without_generations_is_never_behind():
    assert not is_behind({"metadata": {"generation": 2}, "status": {"phase": "Ready"}}, 2)
