"""What counts as a difference from the clean runs, without a cluster."""

import base64

import pytest

from gherkube.chaos.fields import fields_of
from gherkube.chaos.observation import Name, Snapshot
from gherkube.chaos.oracles import Baseline
from gherkube.checks.lifetimes import Lifetime
from gherkube.checks.paths import FieldPath
from gherkube.masking.masker import Masker

WEB = Name("Widget", "web")


def fields(ignored=(), kind="Widget", api_version="demo.example.com/v1", **parts):
    obj = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, **parts}
    return fields_of(obj, str, [FieldPath(path) for path in ignored])


def ending(**parts):
    return Snapshot({WEB: fields(**parts)})


def having(*names, terminating=()):
    objects = {Name("Pod", name): {} for name in (*names, *terminating)}
    return Snapshot(objects, {Name("Pod", name) for name in terminating})


def compare(clean, run):
    return [(each.text, each.then) for each in Baseline(clean).end_state(run)]


def test_a_field_that_the_clean_runs_agree_on_must_have_their_value():
    clean = [ending(spec={"size": 2, "port": port}) for port in (80, 81)]
    assert compare(clean, ending(spec={"size": 2, "port": 99})) == []
    assert compare(clean, ending(spec={"size": 1, "port": 99})) == [
        (
            'Widget "web" field ".spec.size" is 1 at the end. Each clean run ends with 2.',
            'Widget "web" field ".spec.size" is 2',
        )
    ]


def test_a_field_whose_value_varies_must_still_be_there():
    clean = [ending(spec={"token": token}) for token in "ab"]
    ((text, then),) = compare(clean, ending(spec={}))
    assert "is absent at the end" in text
    assert then == 'Widget "web" field ".spec.token" matches "."'


def test_a_new_field_differs_except_where_keys_come_and_go():
    clean = [ending(spec={"seen": {key: 1}, "size": 1}) for key in "ab"]
    assert compare(clean, ending(spec={"seen": {"c": 1}, "size": 1})) == []
    ((_, then),) = compare(clean, ending(spec={"seen": {"a": 1}, "size": 1, "paused": True}))
    assert then == 'Widget "web" field ".spec.paused" is absent'


def test_conditions_are_compared_by_type_without_times_and_messages():
    def conditions(*pairs, at):
        rest = {"lastTransitionTime": f"2030-01-01T00:00:0{at}Z", "message": f"try {at}"}
        return ending(status={"conditions": [{"type": t, "status": s, **rest} for t, s in pairs]})

    clean = [conditions(("Ready", "True"), ("Synced", "True"), at=1)]
    assert compare(clean, conditions(("Synced", "True"), ("Ready", "True"), at=2)) == []
    ((_, then),) = compare(clean, conditions(("Synced", "True"), ("Ready", "False"), at=1))
    path = ".status.conditions[?(@.type=='Ready')].status"
    assert then == f'Widget "web" field "{path}" is "True"'
    assert FieldPath(path).get({"status": {"conditions": [{"type": "Ready", "status": 1}]}}) == 1


def test_an_ignored_field_and_the_status_of_a_built_in_kind_are_left_out():
    assert fields([".status.history"], status={"history": [1], "a": 1}) == fields(status={"a": 1})
    built_in = {"kind": "Deployment", "api_version": "apps/v1"}
    assert fields(**built_in, status={"replicas": 1}) == fields(**built_in)


def test_a_secret_differs_without_showing_its_value():
    def secret(value):
        data = {"key": base64.b64encode(value).decode()}
        return Snapshot({Name("Secret", "s"): fields(kind="Secret", api_version="v1", data=data)})

    ((text, then),) = compare([secret(b"first")], secret(b"second"))
    assert "sha256" in text
    assert "c2Vjb25k" not in text
    assert then is None


def test_a_long_text_is_masked_before_it_is_cut():
    masker, password = Masker(), "Zq8" + "7Hx2Lp9w" * 4
    masker.learn_value(password)
    clean, run = (ending(spec={"config": f"{'#' * 150}{password} port={port}"}) for port in (1, 2))
    run.mask = masker.text
    ((text, _),) = compare([clean], run)
    assert "port=2" in text
    assert "7Hx2Lp9w" not in masker.text(text)


@pytest.mark.parametrize(
    ("clean", "run", "thens"),
    [
        ([having("a")], having(), ['Pod "a" exists']),
        ([having()], having("a"), ['Pod "a" does not exist']),
        ([having()], having(terminating="a"), ['Pod "a" does not exist']),
        ([having("x1"), having("x2")], having("x3"), []),
        ([having("x1"), having("x2")], having("x3", "x4"), ["there are 1 Pod"]),
        ([having("x1"), having("x2")], having(), ["there are 1 Pod"]),
        ([having("a"), having()], having(), []),
        ([having(terminating="a")], having(), []),
    ],
)
def test_which_objects_are_there_at_the_end(clean, run, thens):
    assert [then for _, then in compare(clean, run)] == thens


def life(*events):
    def version(uid, value):
        return {"kind": "Secret", "metadata": {"uid": uid}, "data": {"key": value}}

    lifetime = Lifetime.of((type_, version(uid, value)) for type_, uid, value in events)
    return Snapshot({} if events[-1][0] == "DELETED" else {WEB: {}}, lifetimes={WEB: lifetime})


def history(clean, run, only_lasting=False):
    return [each.text for each in Baseline([clean]).history(run, only_lasting=only_lasting)]


def test_history_shows_damage_that_has_healed():
    once = life(("ADDED", 1, "a"))
    twice = life(("ADDED", 1, "a"), ("DELETED", 1, "a"), ("ADDED", 2, "b"))
    assert history(once, twice) == [
        'Widget "web" was deleted 1 time; in the clean runs, never.',
        'Widget "web" was created 2 times; in the clean runs, 1 time.',
        'Widget "web" key "key" had 2 values; in the clean runs, 1.',
    ]
    assert history(twice, once) == []
    thrice = life(*(("ADDED", uid, str(uid)) for uid in range(3)))
    assert list(Baseline([once, twice]).history(thrice, only_lasting=False)) == []


def test_going_back_to_an_earlier_value_is_no_regeneration():
    changed = [("ADDED", 1, "a"), ("MODIFIED", 1, "b")]
    assert history(life(*changed), life(*changed, ("MODIFIED", 1, "a"), ("MODIFIED", 1, "b"))) == []


def test_on_a_stale_view_an_object_may_come_and_go_once_more():
    once = [("ADDED", 1, "a"), ("DELETED", 1, "a")]
    twice = life(*once, ("ADDED", 2, "a"), ("DELETED", 2, "a"))
    assert history(life(*once), twice)
    assert history(life(*once), twice, only_lasting=True) == []
