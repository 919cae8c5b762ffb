"""Runs a command as a user who is not root and can make no namespace, as in a plain container.

It changes nothing on the machine: a seccomp filter denies the namespaces. Started by root, the
command runs as `nobody`, in a mount namespace in which that user can read the checkout and Python.
"""

import ctypes
import errno
import os
import pwd
import signal
import stat
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gherkube.clusters import programs
from gherkube.config.model import ClusterSettings

_CHECKOUT = Path(__file__).resolve().parents[1]
_PROGRAMS = (*programs.CONTROL_PLANE, "kubectl", "helm", "kustomize", "bwrap")
_CLONE_NEWNS, _CLONE_NEWUSER, _CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_UNSHARE_AND_CLONE = {"x86_64": (272, 56), "aarch64": (97, 220)}
_CLONE3 = 435
_OPEN = stat.S_IROTH | stat.S_IXOTH
_libc = ctypes.CDLL(None, use_errno=True)


def main(command: Sequence[str]) -> int:
    if not command or sys.platform != "linux" or os.uname().machine not in _UNSHARE_AND_CLONE:
        sys.exit("usage: rig/locked-down COMMAND... (on Linux, x86-64 or Arm)")
    if os.geteuid() != 0:
        return _run(command, dict(os.environ), None)
    nobody = pwd.getpwnam("nobody")
    for name in _PROGRAMS:  # the way to the channel may be set up for root alone
        programs.program(name, ClusterSettings())
    fetched = programs.cache_directory() / "programs"
    with tempfile.TemporaryDirectory(prefix="gherkube-nobody-") as home:
        os.chown(home, nobody.pw_uid, nobody.pw_gid)
        Path(home, "programs").symlink_to(fetched.resolve())
        _make_readable([_CHECKOUT, Path(sys.prefix), Path(sys.base_prefix), fetched])
        env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        env |= {"HOME": home, "GHERKUBE_CACHE": home, "USER": "nobody", "LOGNAME": "nobody"}
        env["PYTEST_ADDOPTS"] = f"-o cache_dir={home}/pytest {env.get('PYTEST_ADDOPTS', '')}"
        return _run(command, env, nobody)


def _run(command: Sequence[str], env: dict[str, str], user: pwd.struct_passwd | None) -> int:
    _deny_namespaces()
    child = subprocess.Popen(
        command,
        cwd=Path.cwd(),  # entered again, in case it has been mounted over
        env=env,
        user=user.pw_uid if user else None,
        group=user.pw_gid if user else None,
        extra_groups=[] if user else None,
    )
    signal.signal(signal.SIGINT, lambda *_: None)  # it reaches the command by itself
    for passed_on in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(passed_on, lambda number, _: child.send_signal(number))
    status = child.wait()
    return status if status >= 0 else 128 - status


def _make_readable(needed: Sequence[Path]) -> None:
    """In a new mount namespace, replace each closed directory on the way by an open one."""
    _check(_libc.unshare(_CLONE_NEWNS), "make a mount namespace")
    _mount("none", Path("/"), None, _MS_REC | _MS_PRIVATE)
    needed = [path.resolve() for path in needed]
    for directory in sorted({each for path in needed for each in (path, *path.parents)}):
        if directory.stat().st_mode & _OPEN == _OPEN:
            continue
        is_inside = any(map(directory.is_relative_to, needed))
        names = [
            entry.name
            for entry in directory.iterdir()
            if entry.exists() and (is_inside or any(path.is_relative_to(entry) for path in needed))
        ]
        covered = os.open(directory, os.O_PATH)
        _mount("tmpfs", directory, b"tmpfs", 0, b"mode=755")
        for name in names:
            source, target = Path(f"/proc/self/fd/{covered}", name), directory / name
            target.mkdir() if source.is_dir() else target.touch()
            _mount(str(source), target, None, _MS_BIND | _MS_REC)
        os.close(covered)


def _deny_namespaces() -> None:
    """Make this process and its children fail with EPERM to get a user, mount or net namespace."""
    unshare, clone = _UNSHARE_AND_CLONE[os.uname().machine]
    load, if_equal, if_any_bit, give = 0x20, 0x15, 0x45, 0x06
    allow, fail = 0x7FFF0000, 0x50000
    # Each is an operation, how many to skip if true, how many if false, and an operand.
    instructions = [
        (load, 0, 0, 0),  # the system call's number
        (if_equal, 0, 1, _CLONE3),
        (give, 0, 0, fail | errno.ENOSYS),  # its flags cannot be read; libc then uses clone
        (if_equal, 1, 0, unshare),
        (if_equal, 0, 3, clone),
        (load, 0, 0, 16),  # its first argument
        (if_any_bit, 0, 1, _CLONE_NEWUSER | _CLONE_NEWNS | _CLONE_NEWNET),
        (give, 0, 0, fail | errno.EPERM),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    _check(_libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))), "drop privileges")
    mode = ctypes.c_ulong(_SECCOMP_MODE_FILTER)
    _check(_libc.prctl(_PR_SET_SECCOMP, mode, program), "install a seccomp filter")


def _mount(source: str, target: Path, kind: bytes | None, flags: int, data: bytes = b"") -> None:
    paths = os.fsencode(source), os.fsencode(target)
    _check(_libc.mount(*paths, kind, ctypes.c_ulong(flags), data), f"mount {target}")


def _check(result: int, what: str) -> None:
    if result:
        sys.exit(f"rig/locked-down cannot {what}: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
