"""Holds a pod's network namespace, and hands out sockets that belong to it.

Run as a script, with only the standard library. Its argument is a unix socket's descriptor.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
_SET_INTERFACE_FLAGS = 0x8914
_UP = 1


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:  # noqa: PTH123 - pathlib would double the start-up time
        file.write(text)


def main() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    user, group = os.geteuid(), os.getegid()
    try:
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWUSER | CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{user} {user} 1")
        _write("/proc/self/gid_map", f"{group} {group} 1")
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        _write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
        namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
    except OSError as error:
        channel.send(str(error).encode())
        return
    socket.send_fds(channel, [b"+"], namespaces)
    while channel.recv(1):
        with socket.socket() as made:
            socket.send_fds(channel, [b"+"], [made.fileno()])


if __name__ == "__main__":
    main()
