"""Applies a system's objects in a working order, and only when something has changed."""

from __future__ import annotations

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube import progress
from gherkube.checks.conditions import has_condition
from gherkube.clusters.base import is_simulated
from gherkube.config.model import Variation
from gherkube.errors import InputError, SetupError, suggest
from gherkube.kube.api import RUN_LABEL, Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.kube.view import Query, View
from gherkube.systems import scaling
from gherkube.systems.certificates import Authority, is_cert_manager
from gherkube.systems.installation import Installation
from gherkube.systems.pods import ref_of
from gherkube.systems.readiness import Readiness
from gherkube.systems.site import Site
from gherkube.systems.sources import read_system
from gherkube.systems.tailoring import varied
from gherkube.systems.waiting import wait_until
from gherkube.systems.workloads import images_of, is_workload, pod_spec_of, repository_of

_REMOVAL_SECONDS = 60


class Installer:
    def __init__(self, site: Site, name: str, state: Installation, file: Path) -> None:
        self._site = site
        self._name = name
        self._settings = site.config.systems[name]
        self._state = state
        self._file = file

    def install(self, fault: Variation | None) -> None:
        state = self._state
        objects = read_system(self._name, self._site.config)
        state.manifests_digest = _digest(objects)
        if fault:
            objects = varied(objects, fault, self._settings.images)
        is_swap = state.run == self._site.run and not state.preinstalled
        if self._site.cluster.provider == "existing":
            if not is_swap and self._is_there(objects):
                self._use_as_it_is(objects)
                return
            objects = self._without_shared(objects)
        objects = self._with_images(objects)
        fingerprint = _digest([objects, state.images, self._settings.certificates])
        if fingerprint == state.fingerprint:
            return
        if not is_swap:
            progress.say(f'{"re" if state.objects else ""}installing system "{self._name}"')
        previous, state.fingerprint = state.objects, ""
        scaling.stop(self._site, self._name, previous)
        state.objects = []
        try:
            self._apply_in_order(objects, previous)
        finally:
            # What a failed attempt did not reach is still installed.
            reached = {_identity(obj) for obj in state.objects}
            stale = [obj for obj in previous if _identity(obj) not in reached]
            state.objects += stale
        self._prune(stale)
        state.fingerprint = fingerprint

    def _apply_in_order(self, objects: list[Object], previous: list[Object]) -> None:
        certificates: list[Object] = []
        authority = Authority(self._site.cluster.folder)
        if self._settings.certificates:
            certificates = [o for o in objects if is_cert_manager(o) and o["kind"] == "Certificate"]
            objects = [
                authority.injected(o, certificates) for o in objects if not is_cert_manager(o)
            ]
        groups = {obj["spec"]["group"] for obj in objects if obj["kind"] == CRD}
        stages: dict[str, list[Object]] = {}
        for obj in objects:
            stages.setdefault(_stage(obj, groups), []).append(obj)

        definitions = [obj for obj in self._apply(stages.get("first", [])) if obj["kind"] == CRD]
        self._await_established(definitions)
        with ThreadPoolExecutor(1) as background:
            known = {name_of(obj) for obj in previous if obj["kind"] == CRD}
            is_new = any(name_of(obj) not in known for obj in definitions)
            noticed = background.submit(self._site.cluster.notice_crds) if is_new else None
            self._apply(stages.get("plain", []))
            self._apply([authority.secret_for(c, self._address_of) for c in certificates])
            self._apply(stages.get("pods", []))
            if noticed:
                noticed.result()
        self._apply(stages.get("webhooks", []))
        scaling.start(self._site, self._state.objects)
        readiness = Readiness(self._site, self._name, self._state.objects)
        readiness.wait()
        self._apply(stages.get("instances", []))
        self._state.simulated_pods = [name_of(p) for p in readiness.pods.live if is_simulated(p)]
        if self._state.simulated_pods:
            progress.say(
                f'system "{self._name}" has pods that are only simulated: '
                f"{', '.join(self._state.simulated_pods)}. To run one, give its image a `command`."
            )

    def _apply(self, objects: list[Object]) -> list[Object]:
        stored = []
        for obj in objects:
            try:
                ref, placed = self._site.api.locate(with_run_label(obj, self._site.run), "default")
                result, is_new = self._site.api.apply(ref, placed)
                if is_terminating(result):
                    await_absence(self._site.journal, [(ref, uid_of(result))], _REMOVAL_SECONDS)
                    result, is_new = self._site.api.apply(ref, placed)
            except (ApiError, UnknownKind) as error:
                mend = " Or set `certificates: generate`." if is_cert_manager(obj) else ""
                raise SetupError(f"{title_of(obj)} was refused: {error}{mend}") from error
            self._state.objects.append(placed)
            if is_new:
                metadata = {k: result["metadata"].get(k) for k in ("name", "namespace", "uid")}
                self._state.created.append(_typed(placed) | {"metadata": metadata})
                if self._site.cluster.provider == "existing":
                    self._state.save(self._file)  # so that even a killed run can be undone
            stored.append(result)
        return stored

    def _await_established(self, definitions: list[Object]) -> None:
        established = has_condition("Established", "True")
        views = [View(self._site.journal, Query.of(ref_of(self._site, d))) for d in definitions]

        def problem() -> str | None:
            waiting = (obj for view in views for obj in view.objects if established(obj))
            return next((f"{title_of(o)}: {established(o)[0].render()}" for o in waiting), None)

        wait_until(self._site.journal, views, problem, 30, "its CRDs were not established")

    def _with_images(self, objects: list[Object]) -> list[Object]:
        used = sorted({image for obj in objects for image in images_of(obj)})
        provided = []
        self._state.images = {}
        for key, image in self._settings.images.items():
            references = [r for r in used if key in (r, repository_of(r))]
            if image.command and used and not self._configures_any(used):
                raise InputError(
                    f'No container of system "{self._name}" uses the image "{key}".'
                    + suggest(key, map(repository_of, used))
                )
            cluster, folder = self._site.cluster, self._site.config.folder
            self._state.images[key] = cluster.provide_image(references or [key], image, folder)
            provided += references
        adapt = self._site.cluster.adapt
        return [adapt(obj, provided) if pod_spec_of(obj) else obj for obj in objects]

    def _configures_any(self, used: list[str]) -> bool:
        """Beside the operator's own image, one for the pods that it makes is no misspelling."""
        return any(key in (r, repository_of(r)) for key in self._settings.images for r in used)

    def _address_of(self, service: str, namespace: str) -> str | None:
        ref = Ref(self._site.api.discovery.resolve("services"), namespace, service)
        address = (self._site.api.get(ref) or {}).get("spec", {}).get("clusterIP")
        return None if address in (None, "None") else str(address)

    def _prune(self, stale: list[Object]) -> None:
        gone = {_identity(obj) for obj in stale}
        state = self._state
        doomed = [obj for obj in state.created if _identity(obj) in gone]
        if problems := remove(
            self._site.journal, created_refs(self._site, doomed), _REMOVAL_SECONDS
        ):
            raise SetupError(" ".join(problems))
        state.objects = [obj for obj in state.objects if _identity(obj) not in gone]
        state.created = [obj for obj in state.created if _identity(obj) not in gone]

    def _present(self, obj: Object) -> Object | None:
        try:
            self._site.api.discovery.of_object(obj, grace=0)
        except UnknownKind:
            return None
        return self._site.api.get(ref_of(self._site, obj))

    def _is_there(self, objects: list[Object]) -> bool:
        marks = [obj for obj in objects if is_workload(obj)] or objects
        missing = [obj for obj in marks if not self._present(obj)]
        if missing and self._settings.preinstalled:
            raise SetupError(
                f"it is marked `preinstalled`, but {title_of(missing[0])} is not there."
            )
        return not missing

    def _use_as_it_is(self, objects: list[Object]) -> None:
        progress.say(f'system "{self._name}" is already installed; using it as it is')
        state = self._state
        state.preinstalled = True
        state.objects = [
            live for obj in objects if obj["kind"] != "Secret" and (live := self._present(obj))
        ]
        state.images = {image: None for obj in state.objects for image in images_of(obj)}
        Readiness(self._site, self._name, state.objects).wait()

    def _without_shared(self, objects: list[Object]) -> list[Object]:
        """Leaves out Namespaces that are there, and refuses to touch anything else that is."""
        secrets = [
            {"apiVersion": "v1", "kind": "Secret", "metadata": {**o["metadata"], "name": name}}
            for o in objects
            if self._settings.certificates
            and is_cert_manager(o)
            and (name := o["spec"].get("secretName"))
        ]
        planned = [o for o in objects if not (self._settings.certificates and is_cert_manager(o))]
        present = [
            obj
            for obj in [*planned, *secrets]
            if (live := self._present(obj))
            and (live["metadata"].get("labels") or {}).get(RUN_LABEL) != self._site.run
        ]
        if clashes := [title_of(obj) for obj in present if obj["kind"] != "Namespace"]:
            raise SetupError(
                f"the cluster already holds {', '.join(clashes)}, and a run overwrites nothing. "
                "Remove these, or list them under `skip` to use them as they are."
            )
        return [obj for obj in objects if obj not in present]


def created_refs(site: Site, created: list[Object]) -> list[Created]:
    refs = []
    for obj in created:
        try:
            refs.append((ref_of(site, obj), uid_of(obj)))
        except UnknownKind:
            continue  # it went with its CRD
    return refs


def _stage(obj: Object, own_groups: set[str]) -> str:
    if obj["kind"] in ("Namespace", CRD):
        return "first"
    if obj["kind"].endswith("WebhookConfiguration"):
        return "webhooks"
    if obj["apiVersion"].partition("/")[0] in own_groups:
        return "instances"  # these may need the system's webhooks
    return "pods" if pod_spec_of(obj) else "plain"


def _typed(obj: Object) -> Object:
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"]}


def _identity(obj: Object) -> tuple[str, str, str | None, str]:
    group = obj["apiVersion"].rpartition("/")[0]
    return group, obj["kind"], obj["metadata"].get("namespace"), name_of(obj)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
