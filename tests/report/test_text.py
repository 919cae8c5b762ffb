"""Formatting of times."""

import re

from gherkube.report.text import clock, date, iso_time


def test_times_have_milliseconds_even_on_a_whole_second():
    assert iso_time(86400) == "1970-01-02T00:00:00.000Z"
    assert iso_time(86400.0625) == "1970-01-02T00:00:00.062Z"
    assert date(86400.75) == "1970-01-02 00:00:00 UTC"
    assert re.fullmatch(r"\d\d:\d\d:00\.000", clock(86400))
