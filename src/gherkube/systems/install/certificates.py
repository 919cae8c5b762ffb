"""Stands in for cert-manager: issues its Certificates from one CA, and injects that CA."""

from __future__ import annotations

import base64
import copy
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from filelock import FileLock

from gherkube.errors import InputError, suggest
from gherkube.files import ClusterFiles, write_atomically
from gherkube.kube.objects import Object, name_of, namespace_of, title_of
from gherkube.systems.manifests.kinds import client_configs

if TYPE_CHECKING:
    import trustme

_INJECT_FROM = "cert-manager.io/inject-ca-from"
_ALT_NAMES = "cert-manager.io/alt-names"
_HOST_NAME = re.compile(r"(\*\.)?[a-z0-9.-]+", re.IGNORECASE)


def blank_secret_of(certificate: Object) -> Object:
    """The Secret that a Certificate names, without its data."""
    if not (name := (certificate.get("spec") or {}).get("secretName")):
        raise InputError(f"{title_of(certificate)} has no spec.secretName.")
    metadata = {"name": name, "namespace": namespace_of(certificate)}
    return {"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": metadata}


class Issuer:
    """The CA of a cluster. All its systems share it, so that they trust each other."""

    def __init__(self, files: ClusterFiles) -> None:
        self._files = files

    def secret_for(
        self,
        certificate: Object,
        address_of: Callable[[str, str], str | None],
        live: Object | None = None,
    ) -> Object:
        """Issue a Certificate, unless the `live` Secret has the same names, and return its Secret.

        It is also valid for the cluster IP of each Service that it names, for clusters without DNS.
        """
        spec = certificate["spec"]
        # A scaffold leaves placeholders such as SERVICE_NAME in the Certificates it does not use.
        names = [name for name in spec.get("dnsNames") or [] if _HOST_NAME.fullmatch(name)]
        services = {tuple(name.split(".")[:2]) for name in names if name.split(".")[2:3] == ["svc"]}
        addresses = [address_of(*service) for service in sorted(services)]
        identities = [*names, *(spec.get("ipAddresses") or []), *filter(None, addresses)]
        secret, issued_for = blank_secret_of(certificate), ",".join(identities)
        secret["metadata"]["annotations"] = {_ALT_NAMES: issued_for}
        if live and (live["metadata"].get("annotations") or {}).get(_ALT_NAMES) == issued_for:
            return secret | {"data": live.get("data", {})}
        try:
            issued = self._ca.issue_cert(
                *(identities or ["gherkube.invalid"]),
                common_name=spec.get("commonName", "gherkube"),
            )
        except ValueError as error:
            raise InputError(f"{title_of(certificate)} cannot be issued: {error}") from error
        chain, key, ca = issued.cert_chain_pems[0], issued.private_key_pem, self._ca.cert_pem
        pems = {"tls.crt": chain, "tls.key": key, "ca.crt": ca}
        data = {name: _encoded(pem.bytes()) for name, pem in pems.items()}
        return secret | {"data": data}

    def injected(self, obj: Object, certificates: list[Object]) -> Object:
        """The object with this CA in each `caBundle`, if an annotation asks for that."""
        annotations = obj["metadata"].get("annotations") or {}
        if not any(key.startswith(_INJECT_FROM) for key in annotations):
            return obj
        known = [f"{namespace_of(c) or 'default'}/{name_of(c)}" for c in certificates]
        if (source := annotations.get(_INJECT_FROM)) and source not in known:
            raise InputError(
                f'{title_of(obj)} takes its CA from the Certificate "{source}", '
                f"which the system's manifests do not contain.{suggest(source, known)}"
            )
        obj = copy.deepcopy(obj)
        for client in client_configs(obj):
            client["caBundle"] = _encoded(self._ca.cert_pem.bytes())
        return obj

    @cached_property
    def _ca(self) -> trustme.CA:
        import trustme

        certificate, key = self._files.issuer_certificate, self._files.issuer_key
        with FileLock(self._files.issuer_lock):
            if not certificate.exists():
                made = trustme.CA(organization_name="gherkube")
                write_atomically(key, made.private_key_pem.bytes())
                write_atomically(certificate, made.cert_pem.bytes())
            return trustme.CA.from_pem(certificate.read_bytes(), key.read_bytes())


def _encoded(pem: bytes) -> str:
    return base64.b64encode(pem).decode()
