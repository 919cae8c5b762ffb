"""The `local` provider: a real control plane of host processes, with a stand-in for the kubelet."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gherkube.providers.local.cluster import LocalCluster
else:

    def __getattr__(name: str) -> object:
        # Lazy, so that the supervisor launches the control plane without loading pydantic.
        if name != "LocalCluster":
            raise AttributeError(name)
        from gherkube.providers.local.cluster import LocalCluster

        return LocalCluster


__all__ = ["LocalCluster"]
