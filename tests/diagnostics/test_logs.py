"""Reading a log line's timestamp."""

from datetime import UTC, datetime

import pytest

from gherkube.diagnostics.logs import log_time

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
