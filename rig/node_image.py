"""A kind node image from Debian and conda-forge packages, with its control plane inside."""

from __future__ import annotations

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube.clusters.download import Package, fetch
from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings
from rig import archive, debian

VERSION = "v1.34.3"
NAME = f"docker.io/offline/node:{VERSION}"

_KUBERNETES = (
    Package(
        "kubernetes-server-1.34.3-h6950dcc_0.conda",
        "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
        62080794,
    ),
    Package(
        "kubernetes-node-1.34.3-h6950dcc_0.conda",
        "d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16",
        41702021,
    ),
)
_IN_PODS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_ON_NODE = ("kubeadm", "kubelet", "kube-proxy")
_PACKAGES = (
    *("containerd", "runc", "containernetworking-plugins", "iptables", "iproute2", "conntrack"),
    *("bash", "dash", "coreutils", "grep", "sed", "tar", "mount", "util-linux", "busybox-static"),
)
_FILES = {
    "entrypoint": "usr/local/bin/entrypoint",
    "containerd.toml": "etc/containerd/config.toml",
    "pods.conflist": "etc/cni/net.d/10-pods.conflist",
}
_LOADER = "lib64/ld-linux-x86-64.so.2"


def build(scratch: Path) -> Path:
    root, settings = scratch / "root", ClusterSettings()
    with ThreadPoolExecutor(1) as pool:
        unpacked = pool.submit(debian.unpack, _PACKAGES, root)
        fetched = scratch / "kubernetes"
        fetch(
            _KUBERNETES, _IN_PODS + _ON_NODE, fetched, channel=settings.channel, subdir="linux-64"
        )
        programs = {name: fetched / "bin" / name for name in _IN_PODS + _ON_NODE}
        programs |= {name: program(name, settings) for name in ("etcd", "kubectl")}
        unpacked.result()

    for name in (*_ON_NODE, "kubectl"):
        _copy(programs[name], root / "usr/local/bin" / name)
    for name, path in _FILES.items():
        _copy(Path(__file__).with_name("node") / name, root / path)
    for name in ("iptables", "ip6tables"):
        for suffix in ("", "-save", "-restore"):
            (root / "usr/sbin" / f"{name}{suffix}").symlink_to("xtables-nft-multi")
    (root / "var/run").rmdir()
    (root / "var/run").symlink_to("/run")
    (root / "kind").mkdir()
    (root / "kind/version").write_text(VERSION)
    archive.write(_control_plane(programs, root, scratch), root / "kind/images.tar")
    node = archive.Image(NAME, root, ["/usr/local/bin/entrypoint"])
    return archive.write([node], scratch / "node.tar")


def _control_plane(programs: dict[str, Path], root: Path, scratch: Path) -> list[archive.Image]:
    """Images under the names that kubeadm expects. kind.yaml names the same tag of etcd."""
    images = []
    for name, tag in {**dict.fromkeys(_IN_PODS, VERSION), "etcd": "3.4.16"}.items():
        _copy(programs[name], scratch / name / "usr/local/bin" / name)
        # The programs are static, yet name a loader.
        _copy(root / "lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", scratch / name / _LOADER)
        images.append(archive.Image(f"registry.k8s.io/{name}:{tag}", scratch / name))
    _copy(root / "bin/busybox", scratch / "pause/busybox")
    pause = ["/busybox", "sleep", "2147483647"]
    return [*images, archive.Image("registry.k8s.io/pause:3.10.1", scratch / "pause", pause)]


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)
