"""Deletes what a run created, custom resources first, with a bounded wait for finalizers."""

import time
from collections.abc import Sequence

from gherkube.errors import GherkubeError
from gherkube.interruption import cap_if_interrupted
from gherkube.kube.api import Ref
from gherkube.kube.discovery import NAMESPACES, PODS
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object, is_terminating, uid_of
from gherkube.kube.view import Query, View
from gherkube.kube.wait import wait_for

Created = tuple[Ref, str]
"""An address and the uid that the run gave it."""


def remove(
    journal: Journal,
    created: Sequence[Created],
    seconds: float,
    *,
    await_namespaces: bool = False,
    outwait_discovery: bool = True,
) -> list[str]:
    """Delete objects, newest first. Returns a line for each object that did not go."""
    problems: list[str] = []
    # An operator may need the Secrets and roles beside a custom resource to finalize it.
    for built_in in (False, True):
        lingering = []
        for ref, uid in reversed(created):
            if ref.kind.is_built_in != built_in:
                continue
            try:
                answer = journal.api.delete(ref, uid=uid, at_once=ref.kind == PODS)
            except GherkubeError as error:
                problems.append(f"{ref} could not be deleted: {error}")
                continue
            if answer and is_terminating(answer) and (await_namespaces or ref.kind != NAMESPACES):
                lingering.append((ref, uid))
        problems += await_absence(journal, lingering, seconds, outwait_discovery=outwait_discovery)
    return problems


def await_absence(
    journal: Journal, deleted: Sequence[Created], seconds: float, *, outwait_discovery: bool = True
) -> list[str]:
    """Wait for deleted objects to go. Returns a line for each that did not.

    A broken APIService keeps every namespace from going. Clean-up that needs no more than an empty
    namespace passes `outwait_discovery=False`.
    """
    seconds = cap_if_interrupted(seconds)
    deadline = time.monotonic() + seconds
    return [
        f"{ref} cannot go until the cluster's APIServices work. {_why(obj)}"
        if _awaits_only_discovery(obj)
        else f"{ref} was still there {seconds:g} s after its deletion. {_why(obj)}"
        for ref, uid in deleted
        if (
            obj := _remaining_after(
                journal, ref, uid, deadline - time.monotonic(), outwait_discovery
            )
        )
    ]


def _remaining_after(
    journal: Journal, ref: Ref, uid: str, seconds: float, outwait_discovery: bool
) -> Object | None:
    view = View(journal, Query.of(ref))

    def find() -> Object | None:
        return next((obj for obj in view.objects if uid_of(obj) == uid), None)

    def is_decided() -> bool:
        obj = find()
        return not obj or (not outwait_discovery and _awaits_only_discovery(obj))

    if not wait_for(journal, [view], is_decided, seconds):
        view.refresh()
    return find()


def _awaits_only_discovery(obj: Object) -> bool:
    """Whether it is a namespace that has been emptied, but that a broken APIService holds up."""
    if obj["kind"] != NAMESPACES.name:
        return False
    conditions = obj.get("status", {}).get("conditions") or []
    true = {condition["type"] for condition in conditions if condition["status"] == "True"}
    return true == {"NamespaceDeletionDiscoveryFailure"}


def _why(obj: Object) -> str:
    if finalizers := obj["metadata"].get("finalizers"):
        return f"Nobody removed its finalizer {', '.join(finalizers)}."
    conditions = obj.get("status", {}).get("conditions") or []
    return " ".join(c.get("message", "") for c in conditions if c.get("status") == "True")
