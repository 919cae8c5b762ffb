"""Tells a scenario's objects from the others in a namespace that it did not create."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gherkube.clusters.session import ClusterSession
from gherkube.errors import Inconclusive, MissingRight, SetupError
from gherkube.kube.api import Ref
from gherkube.kube.discovery import NAMESPACES, UnknownKind
from gherkube.kube.inventory import inventory
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.removal import await_absence, remove
from gherkube.kube.view import Query
from gherkube.scenario.last_action import LastAction
from gherkube.scenario.namespace import ScenarioNamespace
from gherkube.scenario.step import Steps
from gherkube.scenario.system_monitor import InstalledSystems

Key = tuple[str, str, str]
"""An API group, a kind and a name."""

_IN_EVERY_NAMESPACE = {("", "ServiceAccount", "default"), ("", "ConfigMap", "kube-root-ca.crt")}


@dataclass(frozen=True)
class Lineage:
    """An object and its owners, direct or not."""

    uids: set[str]
    keys: set[Key]


class Bystanders:
    """What was in the namespace before the scenario, and what that has made since.

    A new namespace would hold none of it. So a selection leaves it out, and a step that names one
    gets no verdict, unless it is a system's or the scenario began by asking for it.
    """

    def __init__(
        self,
        session: ClusterSession,
        namespace: ScenarioNamespace,
        steps: Steps,
        systems: InstalledSystems,
        last_action: LastAction,
        *,
        is_late: bool = False,
    ) -> None:
        """`is_late` means that the scenario has acted already, on another cluster."""
        self._is_late = is_late
        self._session, self._api = session, session.api
        self._namespace = namespace
        self._steps = steps
        self._installed = systems
        self._last_action = last_action
        self._system_keys: set[Key] = set()
        self._accepted = set(_IN_EVERY_NAMESPACE)
        self._owners: dict[str, list[Object]] = {}
        self.created: set[str] = set()
        """The uids of the objects that steps have created."""
        file = session.cluster.files.removed
        self.removed = set(file.read_text().split()) if file.exists() else set()
        """The uids of earlier scenarios' objects. An operator may still be at work on one."""
        self.before = self.take_inventory(with_events=True)
        self._free: set[Key] = set()
        self._remove_latecomers()

    def take_inventory(self, *, with_events: bool = False) -> dict[str, Object]:
        found = inventory(self._api, self._namespace.name, with_events=with_events)
        self._owners |= {uid: owners_of(obj) for uid, obj in found.items()}
        return found

    def record_installed(self) -> None:
        """Count what a system made as it started as there before, as later scenarios will."""
        if not self._has_acted and self._systems() - set(map(key_of, self.before.values())):
            self.before |= self.take_inventory()

    def accept(self, query: Query) -> None:
        """Take what an opening Given names as a precondition, which later steps may use."""
        step = self._steps.current
        is_opening = not (self._has_acted or step.is_then or step.is_when)
        if is_opening and query.namespace == self._namespace.name and self._older(query):
            self._accepted.add(_key_of_query(query))

    def confine(self, query: Query, *, with_systems: bool = False) -> Query:
        """Return a query that finds only what a namespace of the scenario's own would hold."""
        if query.namespace != self._namespace.name or query.hides:
            return query
        return replace(query, hides=self.is_other if query.name or with_systems else self._is_extra)

    def require_free(self, query: Query) -> None:
        """Raise Inconclusive if a query names an object that was there before."""
        own, key = self._namespace.name, _key_of_query(query)
        if query.kind == NAMESPACES and query.name == own:
            raise Inconclusive(
                f'No verdict: Namespace "{own}" was there before this scenario. Tag the scenario, '
                "and leave it out of a run in one namespace with --tags."
            )
        if self._is_late and query.namespace == own and not query.name:
            self._require_no_answer_hidden(query)
        if query.namespace != own or key in self._free:
            return
        if (live := self._older(query)) is None or not self.is_other(live):
            self._free.add(key)
            return
        ref = Ref.of(query.kind, live)
        if is_terminating(live) or self.lineage(live).uids & self.removed:
            going = [(ref, uid_of(live))]
            if not await_absence(self._session.journal, going, self._steps.current.timeout):
                return
        raise Inconclusive(
            f'No verdict: {ref} was in namespace "{own}" before this scenario, so it is neither '
            "checked nor changed. Put ${ID} in the name, or delete the object. To use it on "
            f"purpose, write `Given {ref} exists` before the first action."
        )

    def require_not_of_system(self, query: Query) -> None:
        """Raise Inconclusive if a system's object could be taken for the scenario's result."""
        own, key = self._namespace.name, _key_of_query(query)
        if query.namespace == own and self.created and key in self._systems() - self._accepted:
            raise Inconclusive(
                f'No verdict: {query.kind.name} "{query.name}" is part of a system. If you mean '
                f'that one, add `in namespace "{own}"`; otherwise put ${{ID}} in the name.'
            )

    def was_there(self, obj: Object) -> bool:
        """Whether the object itself is older than the scenario."""
        created_at = obj["metadata"].get("creationTimestamp") or self._namespace.created_at
        return uid_of(obj) in self.before or created_at < self._namespace.created_at

    def is_other(self, obj: Object) -> bool:
        """Whether an object is neither the scenario's, nor its systems', nor asked for."""
        lineage = self.lineage(obj)
        if lineage.keys & self._systems() or key_of(obj) in self._accepted:
            return False
        owner_keys = lineage.keys - {key_of(obj)}
        if owner_keys & self._accepted or (lineage.uids & self.created and not self.was_there(obj)):
            return False
        is_older = self.was_there(obj) or not lineage.uids.isdisjoint(self.before)
        return is_older or bool(lineage.uids & self.removed)

    def is_of_system(self, obj: Object) -> bool:
        lineage = self.lineage(obj)
        return bool(lineage.keys & self._systems()) and not lineage.uids & self.created

    def is_replacement(self, obj: Object) -> bool:
        """Whether it took the place of one that the scenario was allowed to use."""
        return key_of(obj) in self._accepted

    def lineage(self, obj: Object) -> Lineage:
        found, waiting = Lineage({uid_of(obj)}, {key_of(obj)}), owners_of(obj)
        while waiting:
            if (owner := waiting.pop())["uid"] not in found.uids:
                found.uids.add(owner["uid"])
                found.keys.add((_group_of(owner), owner["kind"], owner["name"]))
                waiting += self._owners_of_owner(owner)
        return found

    def _require_no_answer_hidden(self, query: Query) -> None:
        """What looks older may be an operator's answer to the action on another cluster."""
        for obj in filter(replace(query, hides=None).matches, self.before.values()):
            if key_of(obj)[:2] == _key_of_query(query)[:2] and self.is_other(obj):
                raise Inconclusive(
                    f"No verdict: {title_of(obj)} was there when the scenario first used this "
                    "cluster, and may be its result or somebody else's. Use the cluster before the "
                    "first action; an empty `with scenario.on_cluster(...)` is enough."
                )

    def _older(self, query: Query) -> Object | None:
        """Return the object that a query names, if it is older than the scenario."""
        if not query.name or "list" not in query.kind.verbs:
            return None
        named = self._api.list(query.kind, query.namespace, name=query.name).items
        return next(filter(self.was_there, named), None)

    def _remove_latecomers(self) -> None:
        """Delete what was made for an earlier scenario after its clean-up."""
        late = [
            (Ref.of(self._api.discovery.of_object(obj), obj), uid)
            for uid, obj in self.before.items()
            if owners_of(obj) and all(owner["uid"] in self.removed for owner in owners_of(obj))
        ]
        remove(self._session.journal, late, self._steps.current.timeout)

    @property
    def _has_acted(self) -> bool:
        return any(each.has_acted for each in self._last_action.everywhere)

    def _is_extra(self, obj: Object) -> bool:
        return self.is_other(obj) or (self.is_of_system(obj) and key_of(obj) not in self._accepted)

    def _systems(self) -> set[Key]:
        with contextlib.suppress(SetupError):  # one that could not start again
            self._system_keys |= _keys_in(self._namespace.name, self._installed.objects)
        return self._system_keys

    def _owners_of_owner(self, owner: Object) -> list[Object]:
        if (uid := owner["uid"]) not in self._owners:
            live = None
            with contextlib.suppress(UnknownKind, MissingRight):
                kind = self._api.discovery.of_object(owner, grace=0)
                live = self._api.get(Ref(kind, self._namespace.name, owner["name"]))
            self._owners[uid] = owners_of(live) if live and uid_of(live) == uid else []
        return self._owners[uid]


def owners_of(obj: Object) -> list[Object]:
    return list(obj["metadata"].get("ownerReferences") or [])


def key_of(obj: Object) -> Key:
    return _group_of(obj), obj["kind"], name_of(obj)


def _keys_in(namespace: str, objects: Iterable[Object]) -> set[Key]:
    return {key_of(obj) for obj in objects if namespace_of(obj) == namespace}


def _key_of_query(query: Query) -> Key:
    return query.kind.group, query.kind.name, query.name or ""


def _group_of(obj: Object) -> str:
    return str(obj["apiVersion"].rpartition("/")[0])
