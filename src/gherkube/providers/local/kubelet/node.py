"""What the node gives its pods, and what a pod gives its containers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gherkube.kube.client import Client
from gherkube.kube.objects import Object
from gherkube.providers.local.control_plane.credentials import Credentials
from gherkube.providers.local.kubelet.diversions import Diversions
from gherkube.providers.local.kubelet.services import Services
from gherkube.providers.local.kubelet.steering import Steering
from gherkube.providers.local.kubelet.volumes import Volumes
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.linux.network import HostNetwork


@dataclass(frozen=True)
class Node:
    """What all pods share."""

    client: Client
    credentials: Credentials
    layout: Layout
    children: Children
    services: Services
    diversions: Diversions
    steering: Steering


@dataclass(frozen=True)
class PodEnvironment:
    """What the containers of one pod share."""

    node: Node
    directory: Path
    hosts_file: Path
    network: HostNetwork
    volumes: Volumes
    current_pod: Callable[[], Object]
    """The pod's latest version, since a restarted container sees changed labels."""
