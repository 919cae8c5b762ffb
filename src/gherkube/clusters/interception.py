"""What it takes of a cluster to put a proxy between a system and the API server."""

import socket
from abc import ABC, abstractmethod
from pathlib import Path

from gherkube.kube.objects import Object


class Interceptable(ABC):
    """A cluster that can divert the requests of a ServiceAccount's pods, and kill a pod."""

    @property
    @abstractmethod
    def serving_certificate(self) -> tuple[Path, Path]:
        """A certificate that pods accept from the API server, and its key."""

    @abstractmethod
    def divert(self, account: str) -> socket.socket:
        """Return a listener for the API connections of a user's containers that start from now on.

        Once it is closed, they reach the API server again.
        """

    @abstractmethod
    def end_diversion(self, account: str) -> None:
        """Undo `divert` for the containers that start from now on."""

    @abstractmethod
    def kill(self, pod: Object) -> None:
        """Send SIGKILL to a pod's running containers. Returns once its status shows the exits."""


def no_proxy_on(provider: str) -> str:
    return (
        f"Faults need a proxy in front of the API server, which the {provider} cluster cannot "
        "have. Use --cluster local."
    )
