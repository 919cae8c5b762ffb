import base64
import json
import time
from urllib.parse import quote

import pytest

from gherkube.documents.features import read_feature
from gherkube.masking.feature_text import masked_case
from gherkube.masking.masker import Masker

VALUE = 'p@ss "wörd" <1>/&2'


def masker_of(*values):
    masker = Masker()
    for value in values:
        masker.learn_value(value)
    return masker


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    "form",
    [
        VALUE,
        b64(VALUE),
        b64(VALUE + "\n"),
        quote(VALUE, safe=""),
        json.dumps(VALUE)[1:-1],
        'p@ss \\"wörd\\" \\u003c1\\u003e/\\u00262',
    ],
)
def test_each_form_gets_the_same_mask(form):
    masker = masker_of(VALUE)
    masked = masker.text(f"a {form}, b")
    assert masked == f"a {masker.mask_of(VALUE)}, b" == masker.text(masked)


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_value_inside_other_base64(user):
    assert "<secret: " in masker_of(VALUE).text("Basic " + b64(f"{user}:{VALUE}"))


def test_a_long_value_that_was_cut_short():
    value = "".join(map(str, range(400)))
    masker = masker_of(value)
    assert masker.text(f"key={value[:500]}...") == f"key={masker.mask_of(value)}..."


def test_a_value_is_not_taken_for_a_longer_one_that_begins_with_it():
    url = "postgres://user@db.example.com:5432/app"
    masker = masker_of(url, f"{url}?sslmode=disable")
    assert masker.text(f"{url} is down") == f"{masker.mask_of(url)} is down"


def test_overlapping_values_leave_nothing_between_them():
    assert "-" not in masker_of("one-two-three", "three-four-five").text("one-two-three-four-five")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("true", "ready: true"),
        ("5432", "port: 5432"),
        ("ab1", "ab1"),
        ("config", "configured"),
        ("secret", "<secret: 3 bytes, sha256 0123abcd>"),
        ("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n", "kind: Deployment\nmetadata:"),
    ],
)
def test_ordinary_text_is_left_alone(value, text):
    assert masker_of(value).text(text) == text


def test_the_cost_does_not_grow_with_the_number_of_values():
    def cost(count):
        masker = masker_of(*(f"{number * 7919:x}-password-{number}" for number in range(count)))
        began = time.process_time()
        for number in range(5000):
            masker.text(f'ConfigMap "settings-{number}" field ".data.mode" is "fast"')
        return time.process_time() - began

    assert cost(4000) < 5 * cost(200)


def test_a_short_value_is_masked_as_a_literal_or_a_variable():
    masker = masker_of("Q1a", "web")
    masker.never_mask("web")
    mask = masker.mask_of("Q1a")
    assert masker.source_code("""f("web", 'Q1a')""") == f"""f("web", '{mask}')"""
    assert [masker.variable(*pair) for pair in [("pin", "Q1a"), ("n", "2"), ("token", "x")]] == [
        mask,
        "2",
        "...",
    ]


def test_a_count_of_a_secrets_values_is_no_value(tmp_path):
    steps = ['Secret "s" key "k" has had at most 1 value', 'Secret "s" key "k" is "hunter2"']
    (file := tmp_path / "a.feature").write_text("\nThen ".join(["Feature: F\nScenario: S", *steps]))
    count, value = masked_case(read_feature(file).cases[0], Masker(), {}).steps
    assert count.text == steps[0]
    assert "hunter2" not in value.text
