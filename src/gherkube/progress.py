"""Tells the user what set-up or a long wait is doing, past pytest's output capture."""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

_terminal: TextIO | None = None


def keep_terminal() -> None:
    """Remember the present standard error, so that later capture does not swallow progress."""
    global _terminal
    _terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="replace")


def write(text: str) -> None:
    """Print a message to the terminal, whatever `route` has set."""
    print(f"gherkube: {text}", file=_terminal or sys.stderr, flush=True)


_show: Callable[[str], None] = write
_has_terminal = True
_prefix = ""


def route(show: Callable[[str], None], *, has_terminal: bool = True) -> None:
    """Send progress messages to `show` from now on. Without the terminal, no bar is drawn."""
    global _show, _has_terminal
    _show, _has_terminal = show, has_terminal


def begin_with(prefix: str) -> None:
    """Tell this process's messages from those of the others."""
    global _prefix
    _prefix = prefix


def say(text: str) -> None:
    """Show a progress message."""
    _show(_prefix + text)


@contextlib.contextmanager
def counting(total: int) -> Iterator[Callable[[str], None]]:
    """Show a bar on a terminal, else a line each. Call what is yielded as each item begins."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    console, begun = Console(file=_terminal or sys.stderr), itertools.count()
    if not (console.is_terminal and _has_terminal):
        yield lambda what: say(f"[{next(begun) + 1}/{total}] {what}")
        return
    label = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), label
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda what: bar.update(task, completed=next(begun), description=what)


@contextlib.contextmanager
def download(name: str, size: int | None) -> Iterator[Callable[[int], None]]:
    """Show a progress bar; call what is yielded with the bytes received so far."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

    console = Console(file=_terminal or sys.stderr)
    columns = TextColumn("gherkube: fetching {task.description}"), BarColumn(), DownloadColumn()
    with Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(name, total=size)
        yield lambda received: bar.update(task, completed=received)
