"""Stands in for cert-manager: issues its Certificates from one CA, and injects that CA."""

from __future__ import annotations

import base64
import copy
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object, name_of, namespace_of, title_of

if TYPE_CHECKING:
    import trustme

_INJECT_FROM = "cert-manager.io/inject-ca-from"
_HOST_NAME = re.compile(r"(\*\.)?[a-z0-9.-]+", re.IGNORECASE)


def is_cert_manager(obj: Object) -> bool:
    return str(obj["apiVersion"]).startswith("cert-manager.io/")


def blank_secret_of(certificate: Object) -> Object:
    if not (name := (certificate.get("spec") or {}).get("secretName")):
        raise InputError(f"{title_of(certificate)} has no spec.secretName.")
    metadata = {"name": name, "namespace": namespace_of(certificate)}
    return {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": metadata}


class Authority:
    """One per cluster, so that its systems trust each other."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def secret_for(
        self, certificate: Object, address_of: Callable[[str, str], str | None]
    ) -> Object:
        """Also valid for the cluster IP of each Service that it names, for clusters without DNS."""
        spec = certificate["spec"]
        # A scaffold leaves placeholders such as SERVICE_NAME in the Certificates it does not use.
        names = [name for name in spec.get("dnsNames") or [] if _HOST_NAME.fullmatch(name)]
        services = {tuple(name.split(".")[:2]) for name in names if name.split(".")[2:3] == ["svc"]}
        addresses = [address_of(*service) for service in sorted(services)]
        identities = [*names, *(spec.get("ipAddresses") or []), *filter(None, addresses)]
        try:
            issued = self._ca.issue_cert(
                *(identities or ["gherkube.invalid"]),
                common_name=spec.get("commonName", "gherkube"),
            )
        except ValueError as error:
            raise InputError(f"{title_of(certificate)} cannot be issued: {error}") from error
        return blank_secret_of(certificate) | {
            "data": {
                "tls.crt": _encoded(issued.cert_chain_pems[0].bytes()),
                "tls.key": _encoded(issued.private_key_pem.bytes()),
                "ca.crt": _encoded(self._ca.cert_pem.bytes()),
            },
        }

    def injected(self, obj: Object, certificates: list[Object]) -> Object:
        annotations = obj["metadata"].get("annotations") or {}
        if not any(key.startswith(_INJECT_FROM) for key in annotations):
            return obj
        known = [f"{namespace_of(c) or 'default'}/{name_of(c)}" for c in certificates]
        if (source := annotations.get(_INJECT_FROM)) and source not in known:
            raise InputError(
                f'{title_of(obj)} takes its CA from the Certificate "{source}", '
                f"which the system's manifests do not hold.{suggest(source, known)}"
            )
        obj = copy.deepcopy(obj)
        for client in client_configs(obj):
            client["caBundle"] = _encoded(self._ca.cert_pem.bytes())
        return obj

    @cached_property
    def _ca(self) -> trustme.CA:
        import trustme

        certificate, key = self._directory / "issuer.crt", self._directory / "issuer.key"
        with FileLock(self._directory / "issuer.lock"):
            if not certificate.exists():
                made = trustme.CA(organization_name="gherkube")
                with os.fdopen(
                    os.open(key, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb"
                ) as out:
                    out.write(made.private_key_pem.bytes())
                certificate.write_bytes(made.cert_pem.bytes())
            return trustme.CA.from_pem(certificate.read_bytes(), key.read_bytes())


def client_configs(obj: Object) -> Iterator[Object]:
    """The places where an object tells the API server how to call a server."""
    if obj["kind"].endswith("WebhookConfiguration"):
        yield from (webhook.get("clientConfig", {}) for webhook in obj.get("webhooks") or [])
    elif obj["kind"] == "CustomResourceDefinition":
        webhook = (obj.get("spec", {}).get("conversion") or {}).get("webhook") or {}
        if "clientConfig" in webhook:
            yield webhook["clientConfig"]
    elif obj["kind"] == "APIService":
        yield obj.get("spec", {})


def _encoded(pem: bytes) -> str:
    return base64.b64encode(pem).decode()
