"""Finding the write that made a change."""

from datetime import UTC, datetime

from gherkube.diagnostics.attribution import candidate_writes
from gherkube.kube.audit import Request
from gherkube.report.entries import ObjectChange

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()


def write(second, manager, verb="patch"):
    when, uri = f"2026-03-04T12:00:0{second}Z", f"/a?fieldManager={manager}"
    return Request(when, manager, None, verb, "", "configmaps", "n", "a", uri, 200, False, None)


def test_a_removal_is_not_blamed_on_a_write_that_made_another_version():
    writes = [write(1, "test"), write(2, "operator"), write(3, "test"), write(6, "late")]
    # The watch lagged, so all three versions arrived after the third write.
    changes = [ObjectChange(NOON + 5, "A", "changed", by, ["~"]) for by in (["test"], [], ["test"])]
    assert list(candidate_writes(changes, writes)) == [[], [writes[1]], []]


def test_a_deletion_that_the_log_lacks_is_blamed_on_nobody():
    deleted = [ObjectChange(NOON + 5, "A", "deleted", [], [])]
    assert list(candidate_writes(deleted, [write(1, "operator")])) == [[]]
