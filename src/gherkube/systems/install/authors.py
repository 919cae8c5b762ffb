"""Tells from the audit log whether a system, a run or somebody else made an object."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import MANAGER, Ref, run_of
from gherkube.kube.audit import Request, successful_writes
from gherkube.kube.objects import Object, namespace_of, uid_of
from gherkube.kube.workloads import is_workload, pod_spec_of
from gherkube.rbac.permissions import account_user
from gherkube.systems.install.drift import dropped, find
from gherkube.systems.install.state import Installation, other_installations

_CREATION_SECONDS = 10
"""How long admission may take, between a request and its object's creationTimestamp."""

_Key = tuple[str, str | None, str]


class Authors:
    """Who has written which objects so far. Without an audit log, nothing is known."""

    def __init__(self, session: ClusterSession, system: str, state: Installation) -> None:
        self._session = session
        self._system = system
        self._state = state
        self.are_known = session.cluster.audit_log is not None

    def is_systems(self, ref: Ref, obj: Object) -> bool:
        """Whether the system created an object, and only it and gherkube have written to it."""
        writes = self._writes_to(ref, obj)
        creations = [each for each in writes if each.status == 201]
        is_creator = bool(creations) and all(each.user in self._accounts for each in creations)
        return is_creator and not any(map(self._is_strangers, writes))

    def is_users(self, ref: Ref, obj: Object) -> bool:
        """Whether an object has a known writer other than a run, the system and Kubernetes."""
        if run_of(obj):
            return uid_of(obj) in self.foreign
        return any(map(self._is_strangers, self._writes_to(ref, obj)))

    @cached_property
    def foreign(self) -> set[str]:
        """The uids of objects that have the run label only since manifests were applied to them."""
        return {uid for state in (self._state, *self.others) for uid in state.foreign}

    @cached_property
    def others(self) -> list[Installation]:
        return other_installations(self._session.cluster.files, self._system)

    def _is_strangers(self, write: Request) -> bool:
        return write.user not in self._accounts and f"fieldManager={MANAGER}" not in write.uri

    def _writes_to(self, ref: Ref, obj: Object) -> list[Request]:
        """The writes since an object's creation, without those to an earlier one of its name."""
        resource, namespace, _ = ref.key
        writes = self._writes.get(ref.key, [])
        if writes and writes[0].status == 201 and _may_have_created(writes[0], obj):
            return writes
        # The log has no name for an object that was created with generateName.
        unnamed = self._writes.get((resource, namespace, ""), [])
        unnamed = unnamed if obj["metadata"].get("generateName") else []
        creations = [each for each in unnamed if _may_have_created(each, obj)]
        return [*creations, *(each for each in writes if each.status != 201)]

    @cached_property
    def _writes(self) -> dict[_Key, list[Request]]:
        cluster = self._session.cluster
        cluster.await_audit_log()
        found: dict[_Key, list[Request]] = defaultdict(list)
        for write in successful_writes(cluster.audit_log) if cluster.audit_log else ():
            resource = ".".join(filter(None, [write.resource, write.group]))
            namespace = None if resource == "namespaces" else write.namespace
            earlier = found[resource, namespace, write.name or ""]
            if write.status == 201 and write.name:
                earlier.clear()
            if write.status == 201 or (
                self._is_strangers(write) and not any(map(self._is_strangers, earlier))
            ):
                earlier.append(write)
        return found

    @cached_property
    def _accounts(self) -> set[str]:
        """Those of all the system's releases, without any that another system runs under too."""
        state = self._state
        theirs = [obj for other in self.others for obj in dropped(other.objects, state.objects)]
        running = [obj for obj in theirs if is_workload(obj) and find(self._session, obj)]
        return {*state.accounts, *pod_accounts(state.objects)} - pod_accounts(running)


def pod_accounts(objects: list[Object]) -> set[str]:
    """The user names of all pods that some manifests make, also those of Jobs and hooks."""
    return {
        account_user(namespace_of(obj) or "default", spec.get("serviceAccountName") or "default")
        for obj in objects
        if (spec := pod_spec_of(obj))
    }


def _may_have_created(request: Request, obj: Object) -> bool:
    created = datetime.fromisoformat(obj["metadata"]["creationTimestamp"])  # in whole seconds
    delay = (created - datetime.fromisoformat(request.received)).total_seconds()
    return -1 < delay < _CREATION_SECONDS
