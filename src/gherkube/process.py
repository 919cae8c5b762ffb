"""Runs subprocesses, always from argument lists and never from a shell line built from text."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gherkube.errors import SetupError

Arguments = Sequence[str | Path]

OUTPUT_LIMIT = 256 * 1024 * 1024
_LONGEST_KEY_LINES = 200
_SHOWN_LINES = 30
_SIZE_CHECK_SECONDS = 0.05


@dataclass(frozen=True)
class Finished:
    """The exit status and output of a command."""

    status: int
    stdout: str
    stderr: str


class CommandFailed(SetupError):
    """A command failed. The message has the command, ready to paste, and its last output."""

    def __init__(self, arguments: Arguments, problem: str, output: str = "") -> None:
        message = f"`{shlex.join(map(str, arguments))}` {problem}"
        super().__init__(f"{message}:\n{last_lines(output)}" if output.strip() else message)
        self.problem = problem
        self.output = output


def last_lines(text: str, count: int = _SHOWN_LINES, *, mask: Callable[[str], str] = str) -> str:
    """The end of a text, masked and then shortened and indented for an error message."""
    # A private key is known by its first line, which may be well before those that are shown.
    end = mask("\n".join(text.rstrip().split("\n")[-count - _LONGEST_KEY_LINES :]))
    return "\n".join(f"  {line[:500]}" for line in end.splitlines()[-count:])


def run(
    arguments: Arguments,
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str | Path | None = None,
    check: bool = True,
    merge_output: bool = False,
    output_limit: int = OUTPUT_LIMIT,
    leftovers: contextlib.ExitStack | None = None,
) -> Finished:
    """Run a command to its end.

    Its whole process group is killed on a time-out, an interruption, or this process's death.
    `stdin` is a text, or a file to read.
    What it leaves in the background is killed when `leftovers` closes, if that is given.
    """
    # Files, not pipes: a child left in the background would hold a pipe open for ever.
    with (
        stdin.open("rb") if isinstance(stdin, Path) else tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        if isinstance(stdin, str):
            given.write(stdin.encode())
            given.seek(0)
        errors = out if merge_output else err
        child = spawn(arguments, cwd=cwd, env=env, stdin=given, stdout=out, stderr=errors)
        with contextlib.ExitStack() as guard:
            try:
                guard.enter_context(_guarding(child))
                problem = _await_exit(child, timeout, (out, err), output_limit)
            finally:
                if child.returncode is None:
                    kill(child)
            if leftovers is not None and _has_group(child):
                leftovers.enter_context(guard.pop_all())
                leftovers.callback(kill, child)
        stdout, stderr = _read(out, output_limit), _read(err, output_limit)
    if problem is None and check and child.returncode != 0:
        problem = f"exited with status {child.returncode}"
    if problem:
        raise CommandFailed(arguments, problem, stdout + stderr)
    return Finished(child.returncode, stdout, stderr)


def spawn(
    arguments: Arguments,
    *,
    stdout: IO[bytes] | int | None,
    stderr: IO[bytes] | int | None = subprocess.STDOUT,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
    before_exec: Callable[[], None] | None = None,
) -> subprocess.Popen[bytes]:
    """Start a command in a session of its own, so that Ctrl-C reaches only its owner."""
    try:
        return subprocess.Popen(
            [str(argument) for argument in arguments],
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
            preexec_fn=before_exec,
            start_new_session=True,
        )
    except OSError as error:
        raise CommandFailed(arguments, f"could not be started: {error.strerror}") from error


def kill(child: subprocess.Popen[bytes]) -> None:
    """Kill a child of `spawn` with all that it started, and reap it."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def identity_of(pid: int) -> int:
    """A number that tells a process from later users of its pid, also after the clock is set.

    psutil hashes the pid with the start time since boot; `create_time` would move with the clock.
    """
    import psutil

    return hash(psutil.Process(pid))


def liveness_check(pid: int, identity: int | None = None) -> Callable[[], bool]:
    """A function that tells whether this process still runs. A zombie or a reused pid does not.

    `identity` comes from `identity_of`, for a pid that was noted some time ago.
    """
    import psutil

    try:
        process = psutil.Process(pid)
        is_same = identity in (None, hash(process))
    except psutil.NoSuchProcess:
        return lambda: False

    def is_alive() -> bool:
        try:
            return is_same and process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return is_alive


@contextlib.contextmanager
def _guarding(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kill the child's group if we die: a shell waits for our end of a pipe to close."""
    watch = ["/bin/sh", "-c", 'read -r _; kill -s KILL -- "-$0"', str(child.pid)]
    with spawn(watch, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as guard:
        try:
            yield
        finally:
            guard.kill()


def _has_group(child: subprocess.Popen[bytes]) -> bool:
    try:
        os.killpg(child.pid, 0)
    except OSError:
        return False
    return True


def _await_exit(
    child: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]], limit: int
) -> str | None:
    # Popen.wait(timeout) sleeps in growing steps; a thread returns the moment the child exits.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    for _ in range(max(1, round(timeout / _SIZE_CHECK_SECONDS))):
        waiter.join(_SIZE_CHECK_SECONDS)
        if sum(os.fstat(output.fileno()).st_size for output in outputs) > limit:
            return f"printed more than the limit of {limit // 2**20} MiB"
        if not waiter.is_alive():
            return None
    return f"did not end within {timeout:g} s"


def _read(output: IO[bytes], limit: int) -> str:
    output.seek(0)
    return output.read(limit).decode(errors="replace")
