"""Compares a scenario's checks with the suite's own CRDs, which need no cluster."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gherkube.checks.mismatch import UNSET
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import CelRead, PartialRead, PathRead, Read, Relation
from gherkube.checks.segments import value_at
from gherkube.config.model import Config
from gherkube.errors import InputError
from gherkube.kube.discovery import CRD, Kind
from gherkube.kube.objects import Object
from gherkube.schemas.schema import Schema
from gherkube.schemas.validation import validate
from gherkube.schemas.written import Written
from gherkube.systems.manifests.sources import is_url, read_source

UNKNOWN_YET = "set-when-run"
"""Stands for a variable that only the run can give."""

_Version = tuple[Kind, Schema]
_SHIPPED: dict[str, tuple[Config, list[_Version]]] = {}
"""Each system's CRDs, read once for all scenarios."""
_RELATIONS: dict[object, Relation] = {"is": "equals", "is not": "equals", "contains": "contains"}
_CRDS = Kind(
    "apiextensions.k8s.io", "v1", CRD, f"{CRD.lower()}s", False, short_names=("crd", "crds")
)
# As a bare word, each of these means the built-in kind, even where a CRD has the same name.
_BUILT_IN = """
    APIService Binding CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding
    ComponentStatus ConfigMap ControllerRevision CronJob DaemonSet Deployment DeviceClass
    EndpointSlice Endpoints Event FlowSchema HorizontalPodAutoscaler IPAddress Ingress IngressClass
    Job Lease LimitRange Namespace NetworkPolicy Node PersistentVolume PersistentVolumeClaim Pod
    PodDisruptionBudget PodTemplate PriorityClass ReplicaSet ReplicationController ResourceClaim
    ResourceClaimTemplate ResourceQuota ResourceSlice Role RoleBinding RuntimeClass Secret Service
    ServiceAccount ServiceCIDR StatefulSet StorageClass VolumeAttachment VolumeAttributesClass
""".split()  # noqa: SIM905


class KnownSchemas:
    """What is known of one scenario's custom kinds, step by step."""

    def __init__(self, config: Config, directory: Path) -> None:
        self._config = config
        self._directory = directory
        self._applied: list[_Version] = []
        self._written = Written()
        self._has_edited_crds = False
        self.is_certain = True
        """No step so far can have changed a CRD, or written past its schema, unseen."""

    def record(self, values: Mapping[str, Any], manifests: Sequence[Object]) -> None:
        """Take in the arguments of a built-in action or trial, and the manifests that it writes."""
        if script := values.get("source"):
            self._written.add_script(script, self._directory)
        if script or ("file" in values and not manifests):
            self.is_certain = False
        self._has_edited_crds |= values.get("release") is not None
        if (target := values.get("target")) is not None:
            self._has_edited_crds |= _CRDS.is_called(getattr(target, "kind", ""))
        for obj in manifests:
            self._written.add_manifest(obj)
            if obj["kind"] == CRD:
                self._applied += (versions := _versions(obj))
                self._has_edited_crds |= values.get("verb") == "patched" or not versions

    def problems(self, values: Mapping[str, Any], systems: Sequence[str]) -> Iterator[InputError]:
        """Yield what a built-in check reads that no version of its kind can have."""
        if self._has_edited_crds or "system" in values:
            return
        for word, read in _reads(values):
            if word in _BUILT_IN:  # which spares reading any manifest
                continue
            shipped = (version for name in systems for version in self._shipped(name))
            versions = [v for v in (*shipped, *self._applied) if _means(word, v[0])]
            errors = []
            for kind, schema in versions:
                try:
                    validate(read, kind.name, schema, self._written)
                except InputError as error:
                    errors.append(error)
            if errors and len(errors) == len(versions):
                yield errors[-1]

    def _shipped(self, system: str) -> list[_Version]:
        config, versions = _SHIPPED.get(system, (None, []))
        if config is not self._config:
            versions = _read_shipped(system, self._config)
            _SHIPPED[system] = self._config, versions
        return versions


def _read_shipped(system: str, config: Config) -> list[_Version]:
    """The CRDs in a system's local manifests. Charts and URLs need programs or a network."""
    found, settings = [], config.systems.get(system)
    for source in settings.install if settings else ():
        if source.manifests is not None and not is_url(source.manifests):
            with contextlib.suppress(InputError):  # which the system's own lint reports
                objects = read_source(source, system, config)
                found += [v for obj in objects if obj["kind"] == CRD for v in _versions(obj)]
    return found


def _versions(crd: Object) -> list[_Version]:
    group, name, plural = (
        str(value_at(crd, ("spec", *path)))
        for path in (("group",), ("names", "kind"), ("names", "plural"))
    )
    if UNKNOWN_YET in str(value_at(crd, ("spec", "versions"))):
        return []
    schemas = Schema.of_crd(crd).items()
    return [(Kind(group, version, name, plural, True), schema) for version, schema in schemas]


def _means(word: str, kind: Kind) -> bool:
    return kind.is_called(word) and ("." in word or kind.name not in _BUILT_IN)


def _reads(values: Mapping[str, Any]) -> Iterator[tuple[str, Read]]:
    """What a step reads, each with the word for its kind."""
    for manifest in values.get("partial_manifests", ()):
        group, _, version = str(manifest.obj.get("apiVersion", "")).rpartition("/")
        word = f"{manifest.obj['kind']}.{version}.{group}" if version else manifest.obj["kind"]
        yield word, PartialRead(_known_part(manifest.obj))
    word = getattr(values.get("target"), "kind", None)
    if word is None:
        return
    known = {name: value for name, value in values.items() if UNKNOWN_YET not in str(value)}
    if "path" in known:
        relation = _RELATIONS.get(values.get("relation"), "orders")
        yield word, PathRead(FieldPath(known["path"]), known.get("value", UNSET), relation)
    if "expression" in known:
        yield word, CelRead(known["expression"])
    if "how" in values and isinstance(values.get("document"), dict):
        yield word, PartialRead(_known_part(values["document"]))


def _known_part(value: Any) -> Any:
    """A partial object with null, which fits any field, for what only the run can give."""
    if isinstance(value, dict):
        return {k: _known_part(part) for k, part in value.items() if UNKNOWN_YET not in str(k)}
    if isinstance(value, list):
        return [_known_part(item) for item in value]
    return None if UNKNOWN_YET in str(value) else value
