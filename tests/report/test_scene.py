"""The reasoning behind a timeline: when a line was logged, and who made a change."""

from datetime import UTC, datetime

import pytest

from gherkube.diagnostics.attribution import candidate_writes
from gherkube.diagnostics.collect import log_time
from gherkube.kube.audit import Request
from gherkube.report.record import ObjectChange

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2026-03-04T12:00:00.5Z\tINFO\tStarting", NOON + 0.5),
        ('time="2026-03-04T14:00:00+02:00" level=info', NOON),
        ("2026-03-04 12:00:00,250 INFO reconciling", NOON + 0.25),
        ("2026/03/04 12:00:00 http: TLS handshake error", NOON),
        ("E0304 12:00:00.500000       1 reflector.go:1] failed", NOON + 0.5),
        (f'{{"level":"info","ts":{NOON + 0.5},"msg":"a"}}', NOON + 0.5),
        ("goroutine 1 [running]:", None),
        ("2026-13-45 99:00:00 is no time", None),
    ],
)
def test_a_log_line_s_own_time_is_read(line, expected):
    assert log_time(line, NOON) == expected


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
