"""Becomes the suite's conftest.py."""

import itertools

from gherkube import check

RUNS = itertools.count()


@check("this is the first run")
def first_run():
    assert next(RUNS) == 0
