"""Serves a container's log."""

import asyncio
import collections
import time
from datetime import datetime
from typing import BinaryIO

from gherkube.kube.objects import Object
from gherkube.providers.local.kubelet.container import Container
from gherkube.providers.local.kubelet.server.http import CHUNK, BadRequest, Exchange

_FOLLOW_SECONDS = 0.05


async def serve_log(exchange: Exchange, container: Container) -> None:
    run = _chosen_run(exchange, container.status())
    _refuse_times(exchange, run)
    limit = float(exchange.value("limitBytes") or "inf")
    with container.log_of(int(run["containerID"].rpartition("/")[2])).open("rb") as log:
        if (lines := exchange.value("tailLines")) is not None:
            _skip_to_last(log, int(lines))
        await exchange.begin()
        while limit > 0 and not exchange.reader.at_eof():
            now = container.status()
            is_running = now["containerID"] == run["containerID"] and "running" in now["state"]
            if data := log.read(int(min(CHUNK, limit))):
                limit -= len(data)
                await exchange.write(data)
            elif is_running and exchange.is_set("follow"):
                await asyncio.sleep(_FOLLOW_SECONDS)
            else:
                break
    await exchange.end()


def _chosen_run(exchange: Exchange, status: Object) -> Object:
    """The state of the present or previous run, with its containerID."""
    state, previous = status["state"], status["lastState"].get("terminated")
    if exchange.is_set("previous"):
        run, lack = previous, "has no previous run"
    elif "waiting" in state:
        run, lack = previous, f"is waiting to start: {state['waiting']['reason']}"
    else:
        return {**next(iter(state.values())), "containerID": status["containerID"]}
    if not run:
        raise BadRequest(f'container "{status["name"]}" {lack}')
    return dict(run)


def _refuse_times(exchange: Exchange, run: Object) -> None:
    """Lines have no times here. To ignore `--since` could let an old line pass for a new one."""
    since = 0.0
    if seconds := exchange.value("sinceSeconds"):
        since = time.time() - int(seconds)
    elif moment := exchange.value("sinceTime"):
        since = datetime.fromisoformat(moment).timestamp()
    if (
        exchange.is_set("timestamps")
        or since > datetime.fromisoformat(run["startedAt"]).timestamp()
    ):
        raise BadRequest(
            "The local cluster does not know when a line was logged. Leave out --timestamps, and "
            "any --since that is later than the container's start, or use --cluster kind."
        )


def _skip_to_last(log: BinaryIO, lines: int) -> None:
    last = collections.deque(map(len, log), maxlen=lines)
    log.seek(log.tell() - sum(last))
