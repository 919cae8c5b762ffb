"""An extension's revision: a ClusterObjectSet, and the immutable Secret with its objects."""

import base64
import hashlib
import json

from operators.olm import api
from operators.olm.bundles import PROBES, into_phases
from operators.olm.catalogs import Bundle
from operators.runtime import Object, annotations, labels, owner_reference


def bundle_of(object_set: Object) -> Bundle:
    keys = (api.BUNDLE_NAME, api.PACKAGE_NAME, api.BUNDLE_VERSION, api.BUNDLE_REFERENCE)
    return Bundle(*(annotations(object_set).get(key, "") for key in keys))


def build_revision(
    extension: Object, number: int, bundle: Bundle, objects: list[Object], system_namespace: str
) -> tuple[Object, Object]:
    """The set and its Secret. The extension owns both, until the set exists and has a uid."""
    name = f"{extension['metadata']['name']}-{number}"
    ownership = {api.OWNER_KIND: extension["kind"], api.OWNER_NAME: extension["metadata"]["name"]}
    origin = {api.PACKAGE_NAME: bundle.package, api.BUNDLE_VERSION: bundle.version}

    data: dict[str, str] = {}
    keys: dict[str, list[str]] = {}
    for phase, members in into_phases(objects).items():
        for obj in members:
            marks = {"labels": labels(obj) | ownership, "annotations": annotations(obj) | origin}
            value = json.dumps(obj | {"metadata": obj["metadata"] | marks}, sort_keys=True).encode()
            key = base64.urlsafe_b64encode(hashlib.sha256(value).digest()).decode().rstrip("=")
            data[key] = base64.b64encode(value).decode()
            keys.setdefault(phase, []).append(key)

    # Named by content, so that one left by an interrupted pass is either right or unused.
    fingerprint = hashlib.sha256("".join(sorted(data)).encode()).hexdigest()[:16]
    source = {"name": f"{name}-{fingerprint}", "namespace": system_namespace}
    secret = api.SECRET.new(**source, type=f"{api.GROUP}/object-data", immutable=True, data=data)
    secret["metadata"].update(
        labels={api.REVISION_NAME: name, api.OWNER_NAME: ownership[api.OWNER_NAME]},
        ownerReferences=[owner_reference(extension)],
    )

    spec = {
        "revision": number,
        "lifecycleState": "Active",
        "collisionProtection": "Prevent",
        "progressionProbes": PROBES,
        "phases": [
            {"name": phase, "objects": [{"ref": source | {"key": key}} for key in stored]}
            for phase, stored in keys.items()
        ],
    }
    if minutes := extension["spec"].get("progressDeadlineMinutes"):
        spec["progressDeadlineMinutes"] = minutes
    object_set = api.OBJECT_SET.new(name, spec=spec)
    object_set["metadata"].update(
        labels=ownership,
        annotations={
            **origin,
            api.BUNDLE_NAME: bundle.name,
            api.BUNDLE_REFERENCE: bundle.image,
            api.ACCOUNT_NAME: extension["spec"]["serviceAccount"]["name"],
            api.ACCOUNT_NAMESPACE: extension["spec"]["namespace"],
        },
        ownerReferences=[owner_reference(extension)],
    )
    return object_set, secret
