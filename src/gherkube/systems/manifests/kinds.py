"""Recognises the kinds of manifest that installing and readiness treat specially."""

from collections.abc import Iterator

from gherkube.kube.objects import Object


def is_job(obj: Object) -> bool:
    return bool(obj["kind"] == "Job" and obj["apiVersion"] == "batch/v1")


def is_cert_manager(obj: Object) -> bool:
    return str(obj["apiVersion"]).startswith("cert-manager.io/")


def is_webhook_configuration(obj: Object) -> bool:
    return bool(obj["kind"].endswith("WebhookConfiguration"))


def client_configs(obj: Object) -> Iterator[Object]:
    """The parts of an object that tell the API server how to call a server."""
    if is_webhook_configuration(obj):
        yield from (webhook.get("clientConfig") or {} for webhook in obj.get("webhooks") or [])
    elif obj["kind"] == "CustomResourceDefinition":
        webhook = ((obj.get("spec") or {}).get("conversion") or {}).get("webhook") or {}
        if webhook.get("clientConfig"):
            yield webhook["clientConfig"]
    elif obj["kind"] == "APIService":
        yield obj.get("spec") or {}
