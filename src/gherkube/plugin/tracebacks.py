"""Renders the traceback of a Python test that failed."""

from typing import Any

import pytest

from gherkube.errors import GherkubeError

_RUNNER_PACKAGES = {"_pytest", "pluggy"}
_HIDDEN_PACKAGES = {"gherkube", "contextlib", "pytest_bdd", *_RUNNER_PACKAGES}


def traceback_text(
    item: pytest.Item,
    excinfo: pytest.ExceptionInfo[BaseException],
    *,
    with_internals: bool,
    with_values: bool,
) -> str:
    """Render the user's frames, and gherkube's too `with_internals`. Empty if there are none.

    Arguments and locals are shown only `with_values`: pytest shortens them, which defeats masking.
    """
    config = item.config
    hidden = _RUNNER_PACKAGES if with_internals else _HIDDEN_PACKAGES

    def is_shown(entry: Any) -> bool:
        return entry.frame.f_globals.get("__name__", "").partition(".")[0] not in hidden

    def shown_frames(info: pytest.ExceptionInfo[BaseException]) -> Any:
        if config.getoption("fulltrace", False):
            return info.traceback
        return info.traceback.cut(path=item.path).filter(info).filter(is_shown)

    if not shown_frames(excinfo):
        return ""
    is_long = with_values and config.getoption("tbstyle", "auto") in ("auto", "long")
    return str(
        excinfo.getrepr(
            style="long" if is_long else "short",
            funcargs=with_values,
            showlocals=with_values and config.getoption("showlocals", False),
            tbfilter=shown_frames,
            # The cause of one of gherkube's own errors is an internal detail.
            chain=with_internals or not isinstance(excinfo.value, GherkubeError),
        )
    )
