"""Names whoever made a write as the user knows them: a system, the scenario, or a controller."""

import re
from functools import cached_property

from gherkube.kube.api import MANAGER
from gherkube.kube.audit import Request
from gherkube.scenario.state import ScenarioState
from gherkube.systems.install.state import Installation

_SCENARIO = "the scenario"
_CONTROLLERS = "kube-controller-manager"
_KNOWN_MANAGERS = {
    MANAGER: _SCENARIO,
    _CONTROLLERS: "Kubernetes' controller manager",
    "kube-scheduler": "Kubernetes' scheduler",
    "kube-apiserver": "the API server",
    "kubelet": "the kubelet",
}
_GENERIC = re.compile(
    r"manager|main|controller|operator|unknown|Go-http-client|OpenAPI-Generator|Swagger-Codegen"
    r"|kopf|pykube(-ng)?|[Pp]ython.*|fabric8.*|okhttp|Kubernetes Java Client|node-fetch"
)
_WORKLOADS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob")
_ACCOUNT = re.compile(r"system:serviceaccount:([^:]+):(.+)")


class Actors:
    """Those who write to one of a scenario's clusters."""

    def __init__(self, state: ScenarioState) -> None:
        self._state = state

    @cached_property
    def writes(self) -> list[Request]:
        """All that succeeded since the scenario began. Empty without an audit log."""
        return self._state.systems.writes_of_all()

    def of_write(self, write: Request) -> str:
        if system := self._systems.get(write.user):
            return system
        if write.client == _CONTROLLERS:
            # It ends its User-Agent with the controller's name, or with that one's account.
            name = re.split("[/:]", write.user_agent)[-1].removeprefix("generic-")
            return f"Kubernetes' {name.replace('-', ' ')}"
        if write.client == MANAGER:
            acting = [f'manager "{write.manager}"'] if write.manager != MANAGER else []
            acting += [_user(write.impersonated)] if write.impersonated else []
            return f"{_SCENARIO} as {' and '.join(acting)}" if acting else _SCENARIO
        is_kubectl = write.client == "kubectl" and not _ACCOUNT.fullmatch(write.user)
        if is_kubectl and self._state.cleanup.has_run_scripts:
            return f"{_SCENARIO}'s script"
        return _user(write.user)

    def of_manager(self, manager: str, status_of: str | None) -> str:
        """Name a writer whose request is not known. `status_of` is the kind, for a status."""
        if manager == _CONTROLLERS and status_of in _WORKLOADS:
            return f"Kubernetes' {status_of.lower()} controller"
        if manager in _KNOWN_MANAGERS:
            return _KNOWN_MANAGERS[manager]
        systems = self._state.systems.reaching()
        if manager not in systems and _GENERIC.fullmatch(manager) and len(systems) == 1:
            return f'manager "{manager}" (probably system "{systems[0]}")'
        return f'manager "{manager}"'

    def of_component(self, component: str) -> str:
        """Name the reporter of an Event."""
        return " or ".join(self._reporters.get(component, [component]))

    @cached_property
    def _reporters(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = {}
        for write in self.writes:
            event = write.body if write.resource == "events" else None
            if isinstance(event, dict) and (system := self._systems.get(write.user)):
                found.setdefault(component_of(event), {})[system] = None
        return found

    @cached_property
    def _systems(self) -> dict[str, str]:
        """By user name. One that only another scenario has installed is running too."""
        run, names = self._state.run, dict[str, list[str]]()
        for name in self._state.systems.names:
            for account in self._state.systems.accounts(name):
                names.setdefault(account, []).append(name)
        for name in run.config.systems:
            installed = Installation.load(run.cluster.files.system(name).state)
            for account in installed.accounts if installed else ():
                names.setdefault(account, [name])
        return {user: " or ".join(f'system "{n}"' for n in each) for user, each in names.items()}


def component_of(event: dict[str, object]) -> str:
    """What an Event of either API group gives as its reporter."""
    source = event.get("source")
    older = source.get("component") if isinstance(source, dict) else None
    return str(event.get("reportingComponent") or event.get("reportingController") or older or "")


def _user(name: str) -> str:
    account = _ACCOUNT.fullmatch(name)
    return f'ServiceAccount "{account[1]}/{account[2]}"' if account else f'user "{name}"'
