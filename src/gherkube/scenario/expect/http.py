"""Checks of what a system's pods serve over HTTP."""

from __future__ import annotations

from gherkube.checks.conditions import require_text
from gherkube.clusters.base import Cluster
from gherkube.errors import InputError
from gherkube.kube.objects import Object, title_of
from gherkube.kube.workloads import containers_of
from gherkube.scenario.expect.text import TextChecks


class HttpChecks(TextChecks):
    """HTTP."""

    def expect_served(self, system: str, path: str, text: str, *, port: int | None = None) -> None:
        """Wait until some pod of the system answers a GET with success and the text.

        Without `port`, each TCP port that its containers declare is tried, by HTTP and HTTPS.
        """
        require_text(text, "text")
        if not path.startswith("/") or ".." in path.split("/") or path.split() != [path]:
            raise InputError(f'"{path}" is not a path that a pod serves. Write one like /metrics.')
        if port is not None and not 0 < port < 2**16:
            raise InputError(f"{port} is not a port.")
        monitor = self._monitor(system)
        monitor.require_real_pods()
        if port is None and not any(map(_ports_of, monitor.pods.workloads)):
            raise InputError(f'System "{system}" declares no port. Add `on port N` after the path.')
        body = ""

        def find_problems() -> list[str]:
            nonlocal body
            problems = []
            for pod in monitor.pods.live:
                for number in [port] if port else _ports_of(pod):
                    status, body = _http_get(monitor.system.session.cluster, pod, number, path)
                    where = f"{path} on port {number} of {title_of(pod)}"
                    if not 200 <= status < 300:
                        shown = self._masker.text(body).strip()[:200]
                        problems.append(f"{where} gives {status}: {shown}")
                    elif lacks := self._if_missing(where, body, text):
                        problems += lacks
                    else:
                        return []
            return problems or [f'system "{system}" has no pod']

        self._state.settling.poll(find_problems)
        self._note_line_with(body, text)


def _http_get(cluster: Cluster, pod: Object, port: int, path: str) -> tuple[int, str]:
    plain = cluster.pod_get(pod, port, path)
    if plain[0] not in (400, 500, 502, 503):  # how a TLS port takes plain HTTP
        return plain
    secure = cluster.pod_get(pod, port, path, tls=True)
    return plain if secure[0] >= 500 else secure


def _ports_of(obj: Object) -> list[int]:
    ports = (port for container in containers_of(obj) for port in container.get("ports") or [])
    return [port["containerPort"] for port in ports if port.get("protocol", "TCP") == "TCP"]
