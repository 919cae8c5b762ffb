"""Divides the work of `prove` or `chaos` among clusters, since each rerun disturbs a system."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, TypeVar

import pytest

from gherkube import progress
from gherkube.errors import GherkubeError
from gherkube.plugin.items import ScenarioItem
from gherkube.plugin.parallel.fork import Channel
from gherkube.plugin.parallel.workers import Died, Worker, Workers
from gherkube.run.run import Run

Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Share(Protocol[Result_co]):
    """The work for one cluster."""

    def work(self) -> None: ...

    @property
    def result(self) -> Result_co:
        """What it has found so far. It must be possible to pickle it."""


def divide(weights: Mapping[ScenarioItem, int], count: int) -> list[list[ScenarioItem]]:
    """Cut scenarios into at most `count` parts of like weight, each with few systems."""
    parts: list[list[ScenarioItem]] = [[] for _ in range(count)]
    before, total = 0, sum(weights.values())
    for item in sorted(weights, key=lambda item: sorted(item.linted.systems)):
        parts[(2 * before + weights[item]) * count // (2 * total)].append(item)
        before += weights[item]
    order = {item: index for index, item in enumerate(weights)}
    return [sorted(part, key=order.__getitem__) for part in parts if part] or [[]]


def work_on(
    session: pytest.Session,
    shares: Sequence[tuple[Run, Share[Result]]],
    collect: Callable[[Result], None],
) -> None:
    """Do each share on its cluster. `collect` gets each result, also of an interrupted one."""
    if len(shares) == 1:
        share = shares[0][1]
        try:
            share.work()
        finally:
            collect(share.result)
        return

    def receive(worker: Worker, message: Result | Died) -> None:
        if isinstance(message, Died):
            raise GherkubeError(str(message))
        collect(message)

    workers = Workers(session, receive, stops_with_session=True)
    with workers.until_done():
        for number, (run, share) in enumerate(shares, 1):
            workers.start(run, functools.partial(_work, share, number))
    if session.shouldfail or session.shouldstop:
        raise session.Failed(session.shouldfail or session.shouldstop)


def _work(share: Share[object], number: int, run: Run, channel: Channel) -> None:
    progress.begin_with(f"cluster {number}: ")
    try:
        share.work()
    finally:
        channel.send(share.result)
