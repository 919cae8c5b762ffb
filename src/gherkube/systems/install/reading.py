"""Reads a release for the cluster that it is about to be applied to."""

import contextlib
from dataclasses import asdict

from gherkube.clusters.session import ClusterSession
from gherkube.errors import GherkubeError
from gherkube.kube.objects import Object
from gherkube.kube.polling import poll
from gherkube.systems.install.drift import dropped
from gherkube.systems.install.one_namespace import find_or_presume
from gherkube.systems.install.state import Installation
from gherkube.systems.install.writer import Writer
from gherkube.systems.manifests.chart_parts import Action
from gherkube.systems.manifests.parsing import SourceObjects
from gherkube.systems.manifests.sources import has_chart, read_system

_DISCOVERY_SECONDS = 5


def read_for_cluster(
    session: ClusterSession,
    name: str,
    release: str | None,
    action: Action,
    state: Installation,
) -> SourceObjects:
    """Read a release, and note its warnings. Creates the CRDs that a chart must find there."""
    writer = Writer(session, state, session.cluster.files.system(name).state)

    def define(definitions: list[Object]) -> bool:
        missing = [crd for crd in definitions if find_or_presume(session, crd) is None]
        writer.await_established([writer.write(_without_conversion(crd))[1] for crd in missing])
        poll(lambda: _are_listed(session, missing), _DISCOVERY_SECONDS, interval=0.05)
        if missing and state.has_been_ready:  # else the `Applier` sees to it, and loses no time
            session.cluster.notice_crds()
        return bool(missing)

    config = session.config
    may_define = None if config.systems[name].preinstalled else define
    objects = read_system(name, config, release, session=session, action=action, define=may_define)
    if action == "install" and has_chart(name, config, release):
        # A chart may leave out what `lookup` finds, yet a reinstallation must keep it.
        with contextlib.suppress(GherkubeError):
            if left_out := dropped(state.objects, objects):
                gone = dropped(left_out, read_system(name, config, release))
                objects[:0] = [obj for obj in left_out if obj not in gone]
    noted = map(asdict, objects.warnings)
    earlier = state.warnings if session.run_id in state.runs else []
    state.warnings = [*earlier, *(warning for warning in noted if warning not in earlier)]
    return objects


def _without_conversion(crd: Object) -> Object:
    """The `Applier` adds that, once its `caBundle` has been injected."""
    spec = {key: value for key, value in (crd.get("spec") or {}).items() if key != "conversion"}
    return crd | {"spec": spec}


def _are_listed(session: ClusterSession, definitions: list[Object]) -> bool:
    """Whether discovery, which is what Helm asks, has the kinds of these CRDs."""
    served = (crd for crd in definitions if any(v["served"] for v in crd["spec"]["versions"]))
    if wanted := {crd["metadata"]["name"] for crd in served}:
        session.api.discovery.forget()
        wanted -= {kind.resource for kind in session.api.discovery.all_kinds()}
    return not wanted
