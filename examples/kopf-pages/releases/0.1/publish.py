"""Release 0.1, which created each Page's ConfigMap once, and never repaired it."""

import html
from typing import Any

import kopf
from kubernetes import client, config


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    config.load_config()
    settings.scanning.disabled = True


@kopf.on.create("example.com", "pages")
def publish(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
    config_map: Any = {
        "metadata": {"labels": {"app.kubernetes.io/managed-by": "pages"}},
        "data": {"index.html": f"<h1>{html.escape(body.spec['title'])}</h1>"},
    }
    kopf.adopt(config_map, strict=True)
    client.CoreV1Api().create_namespaced_config_map(config_map["metadata"]["namespace"], config_map)
    patch.status["conditions"] = [{"type": "Ready", "status": "True", "reason": "Published"}]
