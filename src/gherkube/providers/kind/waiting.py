"""Waits for the control plane itself, before any scenario has a journal."""

from __future__ import annotations

from collections.abc import Callable

from gherkube.errors import SetupError


def wait_until(holds: Callable[[], bool], otherwise: str, seconds: float = 120.0) -> None:
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda held: not held),
        wait=tenacity.wait_fixed(0.1),
        stop=tenacity.stop_after_delay(seconds),
    )
    try:
        retrying(holds)
    except tenacity.RetryError:
        raise SetupError(f"{otherwise} within {seconds:g} s.") from None
