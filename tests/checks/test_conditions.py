import pytest

from gherkube.checks import fields as f
from gherkube.checks.cel import satisfies
from gherkube.checks.conditions import has_condition, has_no_condition, observed_generation
from gherkube.checks.paths import FieldPath as P
from gherkube.errors import InputError

READY = ".status.conditions[?(@.type=='Ready')]"


def condition(type, observed=None, **more):
    own = {} if observed is None else {"observedGeneration": observed}
    return {"type": type, "status": "True", "reason": type, **own, **more}


def widget(*conditions, **status):
    return {"metadata": {"generation": 2}, "status": {"conditions": list(conditions), **status}}


def told(check, obj):
    return "\n".join(mismatch.render() for mismatch in check(obj))


def expecting(*conditions, **status):
    return {"status": {"conditions": list(conditions), **status}}


READING_READY = [
    has_condition("Ready", "True"),
    f.matches(expecting({"type": "Ready", "status": "True"})),
    f.matches(expecting({"reason": "Ready"})),
    f.does_not_match(expecting({"type": "Ready", "status": "False"})),
    f.field_is(P(f"{READY}.status"), "True"),
    f.field_is(P(".status.conditions[0].status"), "True"),
    f.field_is_not(P(f"{READY}.status"), "False"),
    f.field_matches(P(f"{READY}.reason"), "Rea"),
    f.field_contains(P(".status.conditions[*].type"), "Ready"),
    f.field_contains(P("..reason"), "Ready"),
    f.field_present(P(READY)),
    f.field_absent(P(f"{READY}.message")),
    satisfies("self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"),
    satisfies("!self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')"),
    satisfies("self.status.conditions.exists(c, c.reason.startsWith('Rea'))"),
    satisfies("self.status.conditions.exists(c, c.type.startsWith('Rea'))"),
    satisfies("self.status.conditions[0].status == 'True'"),
    satisfies("self.status.conditions[0].status != 'False'"),
]
DENYING = [
    has_no_condition("Degraded"),
    f.field_absent(P(".status.conditions[?(@.type=='Degraded')]")),
    f.does_not_match(expecting({"type": "Degraded"})),
    satisfies("!self.status.conditions.exists(c, c.type == 'Degraded')"),
]


@pytest.mark.parametrize("check", READING_READY + DENYING)
def test_no_route_passes_on_a_stale_status(check):
    assert "stale" in told(check, widget(condition("Ready", 1)))
    assert "stale" in told(check, widget(condition("Ready"), observedGeneration=1))
    assert "stale" in told(check, widget(condition("Ready"), observedGeneration="1"))


@pytest.mark.parametrize("check", READING_READY)
def test_a_fresh_neighbour_does_not_vouch_for_a_stale_condition(check):
    obj = widget(condition("Ready", 1), condition("Other", 2), observedGeneration=2)
    assert "stale" in told(check, obj)


@pytest.mark.parametrize("check", READING_READY + DENYING)
def test_only_the_touched_conditions_count(check):
    assert not told(check, widget(condition("Ready", 2), condition("Old", 1), observedGeneration=1))
    assert not told(check, widget(condition("Ready")))


@pytest.mark.parametrize(
    "check",
    [
        f.matches(expecting({"type": "Ready", "observedGeneration": 1})),
        f.matches(expecting({"type": "Ready"}, observedGeneration=1)),
        f.does_not_match(expecting({"type": "Ready", "observedGeneration": 2})),
        f.field_is(P(f"{READY}.observedGeneration"), 1),
        satisfies("self.status.conditions[0].observedGeneration == 1"),
        f.field_is(P(".status.phase"), "Up"),
    ],
)
def test_naming_observed_generation_or_reading_no_condition_is_exempt(check):
    assert not told(check, widget(condition("Ready", 1), observedGeneration=1, phase="Up"))


@pytest.mark.parametrize("check", [f.matches(expecting()), f.field_is(P(".status.conditions"), [])])
def test_an_empty_list_of_conditions_can_be_stale(check):
    assert "stale" in told(check, widget(observedGeneration=1))
    assert not told(check, widget(observedGeneration=2))


@pytest.mark.parametrize(
    "check",
    [
        f.field_is(P(".status.parents[0].conditions[0].status"), "True"),
        f.matches({"status": {"parents": [{"conditions": [{"type": "Ready"}]}]}}),
        f.does_not_match({"status": {"parents": [{"conditions": [{"status": "False"}]}]}}),
        satisfies("self.status.parents.all(p, p.conditions.exists(c, c.type == 'Ready'))"),
    ],
)
@pytest.mark.parametrize(("own", "stale"), [(None, False), (0, False), (1, True), (2, False)])
def test_nested_conditions_answer_for_themselves(check, own, stale):
    obj = widget(observedGeneration=1, parents=[{"conditions": [condition("Ready", own)]}])
    assert bool(check(obj)) is stale


def test_reason_and_message():
    obj = widget(condition("Ready", message="all  pods\nare up"))
    assert not told(has_condition("Ready", "True", "Ready", " pods are\n up "), obj)
    assert 'expected "Up", found "Ready"' in told(has_condition("Ready", "True", "Up"), obj)
    assert 'containing "down"' in told(has_condition("Ready", "True", message="down"), obj)
    assert "all  pods" in told(has_condition("Ready", "False"), obj)
    assert 'Did you mean "Ready"' in told(has_condition("Redy", "True"), obj)
    assert "nor any other" in told(has_condition("Ready", "True"), {"metadata": {}})
    assert "expected nothing" in told(has_no_condition("ready"), obj)
    with pytest.raises(InputError):
        has_condition("Ready", "True", message=" ")


def test_observed_generation():
    assert observed_generation(widget(condition("A", 3), observedGeneration=2)) == 3
    assert observed_generation({"status": None}) is None
