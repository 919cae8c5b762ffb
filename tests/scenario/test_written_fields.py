import pytest

from gherkube import ABSENT, Kind, Ref
from gherkube.scenario.written_fields import FieldWrite, WrittenFields, fields_set_by

REF = Ref(Kind("example.com", "v1", "Thing", "things", namespaced=True), "ns", "a")


def thing(version, **spec):
    metadata = {"name": "a", "uid": "u", "resourceVersion": str(version)}
    return {"kind": "Thing", "metadata": metadata, "spec": spec}


def broken_paths(written, obj):
    version = int(obj["metadata"]["resourceVersion"])
    in_force = [field for field in written.on(REF) if field.is_in_force(version)]
    return [mismatch.path for field in in_force for mismatch in field.mismatches(obj)]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"metadata": {"name": "a"}, "spec": {"x": 1}}, [(("spec", "x"), 1)]),
        ({"spec": {"y": None}}, [(("spec", "y"), ABSENT)]),
        ([{"op": "test", "path": "/spec/x", "value": 1}], []),
        ([{"op": "remove", "path": "/spec/y"}], [(("spec", "y"), ABSENT)]),
        ([{"op": "add", "path": "/spec/items/0", "value": "p"}], [(("spec", "items"), ["p", "q"])]),
    ],
)
def test_the_fields_that_a_write_sets(sent, expected):
    assert fields_set_by(sent, thing(1, x=1, items=["p", "q"])) == expected


def test_string_data_is_expected_as_data():
    assert fields_set_by({"stringData": {"k": "v"}}, {"kind": "Secret"}) == [
        (("data", "k"), "dg==")
    ]


def test_the_last_write_of_a_path_counts():
    written = WrittenFields()
    written.record(REF, [(("spec", "x"), 1)], thing(1, x=1), 1)
    written.record(REF, [(("spec", "x"), 2)], thing(2, x=2), 2)
    assert broken_paths(written, thing(3, x=2)) == []
    assert broken_paths(written, thing(3, x=1)) == [("spec", "x")]


def test_what_was_sent_counts_and_not_what_a_webhook_made_of_it():
    written = WrittenFields()
    written.record(REF, [(("spec", "x"), "sent")], stored := thing(1, x="altered"), 1)
    assert broken_paths(written, stored) == [("spec", "x")]


def test_a_field_that_an_apply_leaves_out_must_stay_away():
    written = WrittenFields()
    for stored in (thing(1, x=1, y=1), thing(2, x=1)):
        version = int(stored["metadata"]["resourceVersion"])
        written.record_apply(REF, "me", stored, stored, version, at_creation=False)
    assert broken_paths(written, thing(3, x=1)) == []
    assert broken_paths(written, thing(3, x=1, y=1)) == [("spec", "y")]


def test_a_write_that_provokes_a_reconcile_is_no_change():
    written, before, after = WrittenFields(), thing(1, x=1), thing(2, x=1, tick=1)
    written.record_reconcile_write(FieldWrite(REF, ("spec", "tick"), 1, before, after, 2))
    assert written.without_reconcile_writes(REF, after, since=1)["spec"] == {"x": 1}
    assert written.without_reconcile_writes(REF, after, since=2) == after
    by_others = thing(3, x=1, tick=5)
    assert written.without_reconcile_writes(REF, by_others, since=1) == by_others
