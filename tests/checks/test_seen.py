"""The values that a report shows for a check."""

import pytest

from gherkube.checks.cel import satisfies
from gherkube.checks.decoded import value_matches
from gherkube.checks.fields import does_not_match, matches
from gherkube.checks.seen import values_read
from gherkube.masking.masker import Masker
from gherkube.masking.values import MAX_NOTE_LENGTH, describe_values, within_limits

PORTS = [{"name": "http", "port": 80}, {"name": "admin", "port": 81}]
WEB = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": PORTS}}


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (matches(WEB | {"spec": {"ports": [{"port": 81}]}}), {".spec.ports[1].port": 81}),
        (does_not_match({"spec": {"ports": [{"port": 82}]}}), {".spec.ports": PORTS}),
        (value_matches({"spec": {"ports": [{"name": "http"}]}}), {".spec.ports[0].name": "http"}),
        (satisfies("self.spec.ports[0].port < 81"), {".spec.ports[0].port": 80}),
    ],
)
def test_the_values_are_those_that_decide(check, expected):
    assert {name: value for name, _, value in values_read(check, WEB)} == expected


def test_a_huge_value_is_masked_before_it_is_cut():
    masker, secret = Masker(), "correct-horse-battery"
    masker.learn_value(secret)
    text = "." * (MAX_NOTE_LENGTH - len(secret) + 2) + secret + "." * 1000
    described = describe_values(masker, WEB, [(".a", ("a",), text[18:])])
    for note in within_limits(masker, [text, described]):
        assert "correct" not in note
        assert note.endswith("(cut after 20,000 characters)")
