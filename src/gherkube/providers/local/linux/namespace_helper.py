"""Keeps a pod's network namespace alive, and hands out sockets that belong to it.

Run as a script, with only the standard library. Its arguments are a unix socket's descriptor and
the pod's address.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
_SET_INTERFACE_FLAGS, _SET_ADDRESS, _SET_NETMASK = 0x8914, 0x8916, 0x891C
_UP = 1
_SERVICES = bytes([127, 96])
_REDIRECT_PORT = 4  # unassigned, so no program wants it

# From linux/netfilter/nf_tables.h. Attributes go by their numbers there.
_NETLINK_NETFILTER = 12
_NFTABLES = 10
_BEGIN, _END = 16, 17
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE = (_NFTABLES << 8 | kind for kind in (0, 3, 6))
_REQUEST, _ACKNOWLEDGE, _CREATE = 0x1, 0x4, 0x400
_OUTPUT_HOOK, _NAT_PRIORITY = 3, -100
_REGISTER = _IP_HEADER = 1
_PROTOCOL_AT, _DESTINATION_AT = 9, 16


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:  # noqa: PTH123 - pathlib would double the start-up time
        file.write(text)


def _attribute(number: int, value: bytes | int | str) -> bytes:
    if isinstance(value, int):
        value = value.to_bytes(4, signed=True)
    elif isinstance(value, str):
        value = value.encode() + b"\0"
    return struct.pack("HH", len(value) + 4, number) + value + bytes(-len(value) % 4)


def _attributes(*values: bytes | int | str) -> bytes:
    return b"".join(_attribute(number, value) for number, value in enumerate(values, 1))


def _expression(name: str, *fields: bytes | int) -> bytes:
    return _attribute(1, _attributes(name, _attributes(*fields)))


def _match(offset: int, value: bytes, *, negated: bool = False) -> bytes:
    load = _expression("payload", _REGISTER, _IP_HEADER, offset, len(value))
    return load + _expression("cmp", _REGISTER, int(negated), _attributes(value))


def _message(kind: int, flags: int, body: bytes = b"") -> bytes:
    body = struct.pack("!BBH", socket.AF_INET, 0, _NFTABLES) + body
    return struct.pack("IHHII", len(body) + 16, kind, _REQUEST | flags, 0, 0) + body


def _redirect(own_ip: str) -> socket.socket:
    """A listener that gets all TCP to Services and other pods, so that every port stays free."""
    tcp = _match(_PROTOCOL_AT, bytes([socket.IPPROTO_TCP]))
    not_own = _match(_DESTINATION_AT, socket.inet_aton(own_ip), negated=True)
    redirect = _expression("immediate", _REGISTER, _attributes(_REDIRECT_PORT.to_bytes(2)))
    redirect += _expression("redir", _REGISTER)
    hook = _attribute(4, _attributes(_OUTPUT_HOOK, _NAT_PRIORITY)) + _attribute(7, "nat")
    changes = [
        (_NEW_TABLE, _attributes("pod")),
        (_NEW_CHAIN, _attributes("pod") + _attribute(3, "out") + hook),
    ]
    for prefix in (_SERVICES, socket.inet_aton(own_ip)[:2]):
        rule = tcp + _match(_DESTINATION_AT, prefix) + not_own + redirect
        changes.append((_NEW_RULE, _attributes("pod", "out") + _attribute(4, rule)))
    batch = b"".join(_message(kind, _ACKNOWLEDGE | _CREATE, body) for kind, body in changes)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER) as kernel:
        kernel.settimeout(5)
        kernel.send(_message(_BEGIN, 0) + batch + _message(_END, 0))
        for _ in changes:
            if code := -struct.unpack_from("i", kernel.recv(4096), 16)[0]:
                raise OSError(code, os.strerror(code))
    return socket.create_server(("127.0.0.1", _REDIRECT_PORT), backlog=128)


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
            # On loopback, this makes the addresses of all pods local.
            for request, value in ((_SET_ADDRESS, sys.argv[2]), (_SET_NETMASK, "255.255.0.0")):
                address = b"lo:pod", socket.AF_INET, socket.inet_aton(value)
                fcntl.ioctl(any_socket, request, struct.pack("16sH2x4s16x", *address))
        _write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
        namespaces = [os.open(f"/proc/self/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")]
    except OSError as error:
        channel.send(str(error).encode())
        return
    try:
        listeners = [_redirect(sys.argv[2]).detach()]
    except OSError:  # a kernel without nftables
        listeners = []
    socket.send_fds(channel, [b"+"], namespaces + listeners)
    while channel.recv(1):
        with socket.socket() as made:
            socket.send_fds(channel, [b"+"], [made.fileno()])


if __name__ == "__main__":
    main()
