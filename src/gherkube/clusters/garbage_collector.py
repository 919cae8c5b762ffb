"""Tells when a restarted garbage collector covers new CRDs; by itself it takes up to 30 s."""

import uuid
from collections.abc import Callable

from gherkube.kube.client import Client
from gherkube.kube.objects import Object, name_of

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


def list_crds(client: Client) -> list[Object]:
    """Every CRD, with only its metadata."""
    return client.request("GET", CRDS, accept=_METADATA_ONLY).json()["items"] or []


def create_canary(client: Client) -> Callable[[], bool]:
    """Create an orphaned object, and return a function that tells whether it has been collected.

    The collector deletes nothing until it watches every kind, so one orphan proves that it does.
    """
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": str(uuid.uuid4())}
    orphan = {"metadata": {"generateName": "gherkube-orphan-", "ownerReferences": [owner]}}
    path = f"{_CONFIG_MAPS}/{name_of(client.request('POST', _CONFIG_MAPS, body=orphan).json())}"
    return lambda: client.request("GET", path, tolerate=(404,)).status == 404
