"""Waits for the control plane itself, before any scenario has a journal."""

from __future__ import annotations

from collections.abc import Callable

from gherkube.errors import SetupError

_SECONDS = 120.0


def wait_until(holds: Callable[[], bool], otherwise: str) -> None:
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda held: not held),
        wait=tenacity.wait_fixed(0.1),
        stop=tenacity.stop_after_delay(_SECONDS),
    )
    try:
        retrying(holds)
    except tenacity.RetryError:
        raise SetupError(f"{otherwise} within {_SECONDS:g} s.") from None
