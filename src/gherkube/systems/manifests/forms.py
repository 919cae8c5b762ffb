"""Reads a system's `forms`: other packagings, such as a chart, which are never installed."""

from collections.abc import Iterator

from gherkube.config.model import Config, Variation
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.systems.manifests.overrides import patched, with_variation
from gherkube.systems.manifests.sources import read_source, read_system

_RBAC = "rbac.authorization.k8s.io"


def read_form(
    system: str, form: str | None, config: Config, fault: Variation | None
) -> list[Object]:
    """A form's objects, or those under `install`, with what the fault changes in them."""
    settings = config.systems[system]
    if form is None:
        objects = read_system(system, config)
        return with_variation(objects, fault, settings.images) if fault else objects
    if form not in settings.forms:
        advice = suggest(form, settings.forms) or " Describe it under `forms:` in gherkube.yaml."
        raise InputError(f'System "{system}" has no form "{form}".{advice}')
    objects = read_source(settings.forms[form], system, config)
    return patched(objects, [p for p in fault.patch if p.form == form]) if fault else objects


def with_bundles_unpacked(objects: list[Object]) -> list[Object]:
    """Add the Deployments, roles and bindings that OLM makes of a ClusterServiceVersion."""
    bundles = [obj for obj in objects if obj["kind"] == "ClusterServiceVersion"]
    return [*objects, *(obj for bundle in bundles for obj in _unpacked(bundle))]


def _unpacked(bundle: Object) -> Iterator[Object]:
    spec = ((bundle.get("spec") or {}).get("install") or {}).get("spec") or {}
    namespace = namespace_of(bundle) or "default"
    for entry in spec.get("deployments") or []:
        metadata = {"name": entry["name"], "namespace": namespace}
        yield {**entry, "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata}
    for field, kind in (("permissions", "Role"), ("clusterPermissions", "ClusterRole")):
        for index, entry in enumerate(spec.get(field) or []):
            name = f"{name_of(bundle)} {field}[{index}]"
            metadata = {"name": name, "namespace": namespace}
            common = {"apiVersion": f"{_RBAC}/v1", "metadata": metadata}
            account = {"kind": "ServiceAccount", "name": entry.get("serviceAccountName", "")}
            yield {**common, "kind": kind, "rules": entry.get("rules")}
            yield {
                **common,
                "kind": f"{kind}Binding",
                "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": name},
                "subjects": [{**account, "namespace": namespace}],
            }
