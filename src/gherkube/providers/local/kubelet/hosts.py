"""Stands in for DNS: the names in a private pod's hosts file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.providers.local.linux.network import HOST_IP

HEADLESS_LABEL = "service.kubernetes.io/headless"
_SERVICE_LABEL = "kubernetes.io/service-name"


def cluster_ip(service: Object) -> str | None:
    ip: str | None = service["spec"].get("clusterIP")
    return None if ip == "None" else ip


def write_hosts(
    file: Path, pod: Object, ip: str, services: Iterable[Object], slices: Iterable[Object]
) -> None:
    """Name each Service, and the ready endpoints in the EndpointSlices of headless ones."""
    lines = [f"{HOST_IP} localhost", "::1 localhost", f"{ip} {name_of(pod)}"]
    for address, name, namespace in _records(services, slices):
        names = [f"{name}.{namespace}{end}" for end in (".svc.cluster.local", ".svc", "")]
        names += [name] if namespace == namespace_of(pod) else []
        lines.append(" ".join([address, *names]))
    _rewrite(file, "\n".join(lines) + "\n")


def _records(
    services: Iterable[Object], slices: Iterable[Object]
) -> Iterator[tuple[str, str, str | None]]:
    for service in services:
        if ip := cluster_ip(service):
            yield ip, name_of(service), namespace_of(service)
    for each in slices:
        name, namespace = each["metadata"]["labels"].get(_SERVICE_LABEL), namespace_of(each)
        for endpoint in (each.get("endpoints") or []) if name else []:
            if endpoint.get("conditions", {}).get("ready", True):
                yield endpoint["addresses"][0], name, namespace
                if hostname := endpoint.get("hostname"):
                    yield endpoint["addresses"][0], f"{hostname}.{name}", namespace


def _rewrite(file: Path, text: str) -> None:
    """Overwrite a file in place, since it is mounted, and without ever emptying it."""
    file.touch()
    with file.open("r+") as opened:
        if opened.read() != text:
            opened.seek(0)
            opened.write(text)
            opened.truncate()
