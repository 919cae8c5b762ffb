"""What the proxy reads from a request."""

import pytest

from gherkube.proxy.requests import metadata_of, read_request

MAPS = "/api/v1/namespaces/n/configmaps"
LOCK = b'{"metadata": {"annotations": {"control-plane.alpha.kubernetes.io/leader": "{}"}}}'


def field(number, data):
    size = [len(data)] if len(data) < 128 else [len(data) & 127 | 128, len(data) >> 7]
    return bytes([number << 3 | 2, *size]) + data


@pytest.mark.parametrize(
    ("method", "target", "read"),
    [
        ("GET", f"{MAPS}?watch=true", ("watch", "configmaps", "n", None, "")),
        ("GET", "/apis/apps/v1/deployments?limit=5", ("list", "deployments.apps", None, None, "")),
        (
            "PUT",
            "/apis/a.io/v1/namespaces/n/bs/c/status",
            ("update", "bs.a.io", "n", "c", "status"),
        ),
        ("DELETE", "/api/v1/namespaces/n", ("delete", "namespaces", None, "n", "")),
        ("PUT", "/api/v1/namespaces/n/status", ("update", "namespaces", None, "n", "status")),
        ("DELETE", MAPS, ("deletecollection", "configmaps", "n", None, "")),
        ("PATCH", f"{MAPS}/a%3Ab", ("patch", "configmaps", "n", "a:b", "")),
        ("GET", "/apis/apps/v1", ("get", "", None, None, "")),
    ],
)
def test_a_url(method, target, read):
    got = read_request(method, target, b"")
    assert (got.verb, got.resource, got.namespace, got.name, got.subresource) == read


@pytest.mark.parametrize(
    ("target", "body", "is_write"),
    [
        (MAPS, b"{}", True),
        ("/apis/rbac.authorization.k8s.io/v1/clusterroles", b"{}", True),
        (f"{MAPS}?dryRun=All", b"{}", False),
        (MAPS, LOCK, False),
        ("/api/v1/namespaces/n/events", b"{}", False),
        ("/apis/coordination.k8s.io/v1/namespaces/n/leases", b"{}", False),
        ("/apis/authorization.k8s.io/v1/subjectaccessreviews", b"{}", False),
        ("/api/v1/namespaces/n/pods/p/exec", b"", False),
    ],
)
def test_which_writes_can_get_a_fault(target, body, is_write):
    assert read_request("POST", target, body).is_write is is_write


def test_a_create_has_its_name_in_json_or_protobuf():
    metadata = field(1, b"web") + field(6, b"42") + b"\x38\x81\x01" + field(12, b"x" * 200)
    protobuf = b"k8s\0" + field(1, field(1, b"v1")) + field(2, field(1, metadata))
    assert metadata_of(protobuf) == {"name": "web", "resourceVersion": "42"}
    for body in (protobuf, b'{"metadata": {"name": "web"}}'):
        assert read_request("POST", MAPS, body).name == "web"


@pytest.mark.parametrize("body", [b"", b"[]", b"name: a", b'{"metadata": 1}', b"k8s\0\x12\xff"])
def test_a_body_that_cannot_be_read_has_no_name(body):
    assert read_request("POST", MAPS, body).name is None
