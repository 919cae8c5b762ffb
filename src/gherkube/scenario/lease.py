"""A Lease by which the scenarios of all runs take turns in one namespace."""

import contextlib
import threading
import time
from collections.abc import Iterator

from gherkube import progress
from gherkube.clusters.session import ClusterSession
from gherkube.errors import GherkubeError, SetupError
from gherkube.kube.api import Api, Ref, run_of, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import LEASES
from gherkube.kube.objects import Object, resource_version_of, uid_of
from gherkube.kube.rights import Right

LEASE_NAME = "gherkube-turn"
_LEASE_SECONDS = 30
_RENEW_SECONDS = 5
_RETRY_SECONDS = 0.1


@contextlib.contextmanager
def hold_lease(session: ClusterSession, namespace: str, holder: str) -> Iterator[Object]:
    """Wait for the namespace, and hold it. Gives the Lease as created, which marks the start."""
    api, ref = session.api, Ref(LEASES, namespace, LEASE_NAME)
    api.rights.require(*Right.on(LEASES, namespace, "create", "get", "list", "patch", "delete"))
    lease = _acquire(session, ref, holder)
    ended = threading.Event()
    threading.Thread(target=_renew, args=(api, ref, lease, ended), daemon=True).start()
    try:
        yield lease
    finally:
        ended.set()
        with contextlib.suppress(GherkubeError):  # it expires by itself
            api.delete(ref, uid=uid_of(lease))


def _acquire(session: ClusterSession, ref: Ref, holder: str) -> Object:
    spec = {"holderIdentity": holder, "leaseDurationSeconds": _LEASE_SECONDS}
    manifest = {"metadata": {"name": ref.name}, "spec": spec}
    api, seen, since = session.api, 0, 0.0
    while True:
        if (held := api.get(ref)) is None:
            try:
                return api.create(ref, with_run_label(manifest, session.run_id))
            except ApiError as error:
                if error.status != 409:
                    raise
            continue
        if not run_of(held):
            raise SetupError(f"{ref} is somebody else's. Rename it, or use another namespace.")
        if held["spec"].get("holderIdentity") == holder:  # two of its clusters are the same one
            return held
        if not seen:
            progress.say(f'waiting for run {run_of(held)}, which is using "{ref.namespace}"')
        # By our own clock, since the holder's may differ.
        if resource_version_of(held) != seen:
            seen, since = resource_version_of(held), time.monotonic()
        elif time.monotonic() - since > held["spec"].get("leaseDurationSeconds", _LEASE_SECONDS):
            api.delete(ref, uid=uid_of(held))
        time.sleep(_RETRY_SECONDS)


def _renew(api: Api, ref: Ref, lease: Object, ended: threading.Event) -> None:
    while not ended.wait(_RENEW_SECONDS):
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
        with contextlib.suppress(GherkubeError):
            api.patch(ref, {"metadata": {"uid": uid_of(lease)}, "spec": {"renewTime": now}})
