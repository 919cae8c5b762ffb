import pytest

from gherkube.checks.rejections import breakdown_of, only_echoes
from gherkube.kube.client import ApiError

CALL = 'Internal error occurred: failed calling webhook "v.example.com": failed to call webhook: '
POLICY = "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: "


@pytest.mark.parametrize(
    ("status", "message", "asks", "does_not"),
    [
        (500, CALL + "context deadline exceeded", "deadline exceeded", "webhook"),
        (504, "Timeout: request did not complete", "Timeout", "request"),
        (400, 'strict decoding error: unknown field "spec.sizes"', "unknown field", "spec.size"),
        (400, "A cannot be handled as a A: cannot unmarshal spec.size", "unmarshal", "size"),
        (404, 'namespaces "prod" not found', "not found", "namespace"),
        (403, 'pods "a" is forbidden: User "u" cannot create resource "pods"', "cannot", "pods"),
        (403, "forbidden: unable to create new content in namespace", "new content", "forbidden"),
        (409, 'Apply failed with 1 conflict: conflict with "m": .a', "conflict", ".a"),
        (422, POLICY + "expression 'object.a' resulted in error: no such key", "no such", "denied"),
    ],
)
def test_a_breakdown_counts_only_if_it_is_named(status, message, asks, does_not):
    breakdown = breakdown_of(ApiError(status, message))
    assert breakdown.is_asked_by(asks)
    assert breakdown.is_asked_by(breakdown.example)
    assert not breakdown.is_asked_by(does_not)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (500, 'admission webhook "v.example.com" denied the request: too big'),
        (404, 'admission webhook "v.example.com" denied the request: profile not found'),
        (422, POLICY + "failed expression: object.a < 5"),
        (403, 'secrets "a" is forbidden: exceeded quota'),
        (422, 'A "a" is invalid: spec.size: Invalid value: 9'),
    ],
)
def test_a_refusal_is_no_breakdown(status, message):
    assert breakdown_of(ApiError(status, message)) is None


@pytest.mark.parametrize(
    ("message", "fragment", "is_echo"),
    [
        ('A "too-big" is invalid: spec.a: Required value', "too-big", True),
        ('A "too-big" is invalid: spec.a: Required value', "big", True),
        ('Widget.example.com "too-big" is invalid: spec.a: Required value', "Widget", True),
        ('Widget "too-big" is invalid: a Widget needs a size', "Widget", False),
        ("denied: ns/too-big has no owner", "too-big", True),
        ("spec.size: Invalid value: 500: must be even", "500", True),
        ("spec.size: Invalid value: 500: must be under 500", "500", False),
        ('A "too-big" is invalid: spec.a: Required value', '"too-big" is invalid', False),
        ('Invalid value: "immutable": field is immutable', "immutable", False),
    ],
)
def test_echoes(message, fragment, is_echo):
    sent = {"metadata": {"name": "too-big"}, "spec": {"size": 500, "modes": ["immutable"]}}
    sent["kind"] = "Widget"
    assert only_echoes(message, fragment, sent) == is_echo
