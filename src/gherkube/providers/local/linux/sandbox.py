"""Builds bubblewrap's arguments: a read-only view of the host, overlaid with a pod's volumes."""

# os.path answers False where Path raises for a directory that the user may not enter.
# ruff: noqa: PTH110, PTH112, PTH114

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
    *("--cap-drop", "ALL", "--die-with-parent"),
)
PRIVATE_DIRECTORIES = ("/tmp", "/var/tmp", "/run", "/dev/shm")
"""Those of which a pod has its own, and so does not see the host's."""
_ROOT = Path("/")
_RESOLVER = Path("/etc/resolv.conf")


@dataclass(frozen=True)
class Mount:
    """A file or directory to mount. One that is `of_host` is always read-only."""

    target: Path
    source: Path
    read_only: bool = False
    of_host: bool = False


class _Kind(Enum):
    """What a layer of the sandbox's file system shows."""

    HOST = auto()  # the host's, read-only
    HOST_ENTRIES = auto()  # the same, entry by entry, so that there can be further entries
    OWN = auto()
    OWN_READ_ONLY = auto()
    EMPTY = auto()
    LINK = auto()  # a symbolic link of the host
    SPECIAL = auto()


_Layers = dict[Path, tuple[_Kind, Path]]


def mount_arguments(
    mounts: Sequence[Mount], *, visible: Iterable[Path], hidden: Iterable[Path]
) -> list[str]:
    """Return the arguments that lay out the file system. Of two mounts at a path, the last wins."""
    layers: _Layers = {_ROOT: (_Kind.HOST, _ROOT)}
    layers |= {path: (_Kind.SPECIAL, path) for path in (Path("/proc"), Path("/dev"))}
    # /run contains the host's sockets, which a read-only mount would leave open.
    layers |= dict.fromkeys((Path("/run"), Path("/dev/shm")), (_Kind.EMPTY, _ROOT))
    for mount in sorted(mounts, key=lambda each: len(each.target.parts)):
        own = _Kind.OWN_READ_ONLY if mount.read_only else _Kind.OWN
        layers[_follow(mount.target, layers)] = _Kind.HOST if mount.of_host else own, mount.source
    hidden = [path.resolve() for path in hidden]
    for path in sorted({step for each in (*visible, _RESOLVER) for step in _trail(each)}):
        is_covered = _beneath(path, layers)[0] not in (_Kind.HOST, _Kind.SPECIAL)
        is_hidden = any(map(path.is_relative_to, hidden))
        if path not in layers and is_covered and not is_hidden and os.path.exists(path):
            # A link stays one, since programs find their libraries beside what it leads to.
            is_link = os.path.islink(path) and not any(path in at.parents for at in layers)
            layers[path] = _Kind.LINK if is_link else _Kind.HOST, path
    for path in hidden:
        if path not in layers and os.path.isdir(path) and _shows_host(path, layers):
            layers[path] = _Kind.EMPTY, path
    for target in sorted(layers.keys() - {_ROOT}):
        _add_mount_point(target, layers)
    arguments = [word for target in sorted(layers) for word in _layer_arguments(target, layers)]
    # Last, since the mount points of deeper layers had to be made in them.
    for target, (kind, _) in layers.items():
        if kind in (_Kind.HOST_ENTRIES, _Kind.OWN_READ_ONLY):
            arguments += ["--remount-ro", str(target)]
    return arguments


def _trail(path: Path, links_left: int = 40) -> Iterator[Path]:
    """Yield each link that the kernel follows on the way to a path, and then where that ends."""
    reached = _ROOT
    for index, part in enumerate(path.parts):
        reached = reached.parent if part == ".." else reached / part
        if links_left and os.path.islink(reached):
            yield reached
            onward = Path(reached.parent, reached.readlink(), *path.parts[index + 1 :])
            yield from _trail(onward, links_left - 1)
            return
    yield reached


def _beneath(path: Path, layers: _Layers) -> tuple[_Kind, Path]:
    """Return the kind of the layer that contains a path, and where the path really is."""
    layer = next(parent for parent in (*path.parents, _ROOT) if parent in layers)
    kind, source = layers[layer]
    return kind, source / path.relative_to(layer)


def _shows_host(path: Path, layers: _Layers) -> bool:
    return _beneath(path, layers)[0] in (_Kind.HOST, _Kind.HOST_ENTRIES)


def _follow(path: Path, layers: _Layers) -> Path:
    """The path as the sandbox will see it, through links of the host such as /var/run."""
    inside = _ROOT
    for part in Path(os.path.normpath(_ROOT / path)).parts[1:]:
        inside /= part
        if inside not in layers and _shows_host(inside, layers) and os.path.islink(inside):
            inside = Path(os.path.realpath(inside))
    return inside


def _add_mount_point(target: Path, layers: _Layers) -> None:
    """Rebuild a directory that lacks a mount point, as none can be made in the read-only host."""
    if not _shows_host(target, layers):
        return
    kind, source = layers[target]
    needs_directory = kind is _Kind.EMPTY or os.path.isdir(source)
    real = _beneath(target, layers)[1]
    if os.path.exists(real) and os.path.isdir(real) == needs_directory:
        return
    for parent, real_parent in zip(target.parents, real.parents, strict=False):
        if os.path.isdir(real_parent):
            layers[parent] = _Kind.HOST_ENTRIES, real_parent
            return


def _layer_arguments(target: Path, layers: _Layers) -> Iterator[str]:
    kind, source = layers[target]
    if kind is _Kind.SPECIAL:
        yield from (f"--{target.name}", str(target))
    elif kind is _Kind.HOST:
        yield from ("--ro-bind", str(source), str(target))
    elif kind is _Kind.LINK:
        yield from ("--symlink", str(source.readlink()), str(target))
    elif kind in (_Kind.OWN, _Kind.OWN_READ_ONLY):
        yield from ("--bind", str(source), str(target))
    elif target != _ROOT:  # the root starts out empty
        yield from ("--tmpfs", str(target))
    if kind is _Kind.HOST_ENTRIES and os.access(source, os.R_OK | os.X_OK):
        for entry in sorted(source.iterdir()):
            inside = target / entry.name
            is_in_the_way = not os.path.isdir(entry) and any(inside in at.parents for at in layers)
            if inside in layers or is_in_the_way:
                continue
            if entry.is_symlink():
                yield from ("--symlink", str(entry.readlink()), str(inside))
            else:
                yield from ("--ro-bind-try", str(entry), str(inside))
