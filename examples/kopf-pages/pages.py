"""A kopf operator that publishes each Page as a ConfigMap, and keeps it so."""

import html
from typing import Any

import kopf
from kubernetes import client, config

MANAGER = "pages"
MANAGED = {"app.kubernetes.io/managed-by": MANAGER}


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    config.load_config()
    settings.scanning.disabled = True  # or it would need to watch CRDs and namespaces


@kopf.on.create("example.com", "pages")
@kopf.on.update("example.com", "pages", field="spec")
def publish(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
    apply(config_map_of(body))
    patch.status["observedGeneration"] = body.meta["generation"]
    patch.status["conditions"] = [{"type": "Ready", "status": "True", "reason": "Published"}]


@kopf.index("example.com", "pages")
def wanted(body: kopf.Body, **_: Any) -> dict[tuple[str | None, str | None], dict[str, Any]]:
    return {(body.meta.namespace, body.meta.name): config_map_of(body)}


@kopf.on.event("v1", "configmaps", labels=MANAGED)
def repair(event: kopf.RawEvent, meta: kopf.Meta, body: kopf.Body, **indices: Any) -> None:
    for config_map in indices["wanted"].get((meta.namespace, meta.name), []):
        page = body.get("data", {}).get("index.html")
        if event["type"] == "DELETED" or page != config_map["data"]["index.html"]:
            apply(config_map)


def config_map_of(page: kopf.Body) -> dict[str, Any]:
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": page.meta.name, "namespace": page.meta.namespace, "labels": MANAGED},
        "data": {"index.html": f"<h1>{html.escape(page.spec['title'])}</h1>"},
    }
    kopf.append_owner_reference(config_map, owner=page)
    return config_map


def apply(config_map: dict[str, Any]) -> None:
    """A server-side apply, which leaves other people's fields alone."""
    client.CoreV1Api().patch_namespaced_config_map(
        config_map["metadata"]["name"],
        config_map["metadata"]["namespace"],
        config_map,
        field_manager=MANAGER,
        force=True,
        _content_type="application/apply-patch+yaml",
    )
