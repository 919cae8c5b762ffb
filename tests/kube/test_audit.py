"""Reading the audit log."""

import json

import pytest

from gherkube.kube.audit import AuditReader


@pytest.mark.parametrize(("limit", "count", "is_truncated"), [(10**6, 100, False), (1000, 7, True)])
def test_the_audit_reader_says_when_it_stops(tmp_path, limit, count, is_truncated):
    reader = AuditReader(tmp_path / "audit.log", limit=limit)
    event = {"kind": "Event", "apiVersion": "audit.k8s.io/v1", "verb": "get", "requestURI": "/"}
    event["requestReceivedTimestamp"] = "2026-01-01T00:00:00.000000Z"
    lines = [json.dumps(event | {"auditID": f"{n:03}"}, separators=",:") for n in range(100)]
    (tmp_path / "audit.log").write_text("\n".join(lines) + "\n")
    assert (len(reader.requests()), reader.is_truncated) == (count, is_truncated)
