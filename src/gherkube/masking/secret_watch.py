"""Teaches the masker the Secrets that no step names: a system may log what it made or read."""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from gherkube.clusters.session import ClusterSession
from gherkube.documents.yaml import parse_one
from gherkube.errors import GherkubeError, Location
from gherkube.kube.discovery import SECRETS
from gherkube.kube.objects import Object
from gherkube.kube.watch import Watch
from gherkube.masking.masker import Masker
from gherkube.masking.pattern_files import learn_listing

_PAGE_SIZE = 200  # a Secret may have a megabyte


class SecretWatch:
    """Watches every Secret of the run's own cluster. On a shared one it lists single namespaces."""

    def __init__(self, session: ClusterSession, masker: Masker) -> None:
        self._session = session
        self._masker = masker
        self._watch: Watch | None = None
        self._listed_at = 0
        kubeconfig = session.cluster.kubeconfig
        for value in _credentials_in(parse_one(kubeconfig.read_text(), Location(kubeconfig, 1))):
            masker.learn_value(value)
        if not session.cluster.is_shared:
            learn_listing(masker, self._pages(), session.cluster.files, session.run_id)
            client = session.api.client
            self._watch = Watch(client, SECRETS, self._listed_at, threading.Condition())
            masker.add_secret_source(self._new_secrets)

    def learn_namespaces(self, namespaces: Iterable[str | None]) -> None:
        """Learn the Secrets of these namespaces, unless the watch covers them."""
        for namespace in set(namespaces) - {None} if self._watch is None else ():
            with contextlib.suppress(GherkubeError):
                for secret in self._session.api.list(SECRETS, namespace).items:
                    self._masker.learn(secret)

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _pages(self) -> Iterator[list[Object]]:
        for page in filter(None, self._session.api.pages(SECRETS, size=_PAGE_SIZE)):
            self._listed_at = page.resource_version
            yield page.items

    def _new_secrets(self) -> list[Object]:
        entries = self._watch.feed.after(0) if self._watch else []
        if self._watch and entries:
            self._watch.feed.forget_until(entries[-1].resource_version)
        return [entry.obj for entry in entries]


def _credentials_in(kubeconfig: Object) -> Iterator[str | None]:
    """Those that the masker cannot tell by their form. A script or a system may print them."""
    for entry in kubeconfig.get("users") or ():
        user = entry.get("user") or {}
        yield from map(user.get, ("token", "password"))
        provider = (user.get("auth-provider") or {}).get("config") or {}
        yield from (value for key, value in provider.items() if key.endswith(("token", "secret")))
    for entry in kubeconfig.get("clusters") or ():
        password = urlsplit((entry.get("cluster") or {}).get("proxy-url") or "").password
        yield from (password, unquote(password or ""))
