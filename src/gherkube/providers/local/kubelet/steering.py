"""Remembers what steps have told the simulated pods of an object to do."""

import threading
from dataclasses import dataclass

from gherkube.kube.api import Api
from gherkube.kube.objects import Object


@dataclass(frozen=True, eq=False)
class Told:
    """What one step said. It differs from the same words of another step."""

    namespace: str | None
    how: str


class Steering:
    """By the uid of a pod or of one of its owners, so that no object has to be changed."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._lock = threading.Lock()
        self._hows: dict[str, Told] = {}

    def set(self, uid: str, namespace: str | None, how: str | None) -> None:
        with self._lock:
            self._hows.pop(uid, None)
            if how:
                self._hows[uid] = Told(namespace, how)

    def of(self, pod: Object) -> Told | None:
        """What the pod was last told, if anything."""
        with self._lock:
            told = [
                (uid, each)
                for uid, each in self._hows.items()
                if each.namespace in (None, pod["metadata"]["namespace"])
            ]
        lineage = self._api.lineage(pod) if told else set()
        return next((each for uid, each in reversed(told) if uid in lineage), None)
