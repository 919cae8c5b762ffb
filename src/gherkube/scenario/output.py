"""What running processes show: a system's log, a pod's log, and what a system serves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from gherkube.checks.conditions import contains_fragment, require_text
from gherkube.clusters.base import is_simulated
from gherkube.errors import Inconclusive, InputError
from gherkube.kube.objects import Object, is_terminating, title_of
from gherkube.kube.workloads import containers_of, statuses_of
from gherkube.process import last_lines
from gherkube.scenario.context import Context
from gherkube.scenario.control import SystemControl
from gherkube.scenario.history import History
from gherkube.scenario.observer import simulation_notice
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits

_SHOWN_LINES = 8
_GAP = "has a gap: lines went with a pod, an earlier run or a rotation before they were read."


class Output:
    def __init__(
        self,
        context: Context,
        waits: Waits,
        history: History,
        system: Callable[[str], SystemControl],
    ) -> None:
        self._context = context
        self._waits = waits
        self._history = history
        self._system = system
        self._marked_at: dict[str, int] = {}

    def mark_log(self, system: str) -> None:
        """Make the end of a system's log the starting point for `since_mark`."""
        self._logging_system(system).mark_log()
        self._marked_at[system] = self._context.evidence.now()

    def expect_log(self, system: str, text: str, *, since_mark: bool = False) -> None:
        """Wait for the text in what the system has logged since the scenario began."""
        require_text(text, "text")
        control = self._logging_system(system, since_mark)
        log = ""

        def judge() -> list[str]:
            nonlocal log
            log = control.log(since_mark=since_mark)
            lacks = self._lacks(f'the log of system "{system}"', log, text)
            if lacks and control.has_log_gap(since_mark=since_mark):
                return [*lacks, f"That log {_GAP}"]
            return lacks

        self._waits.poll(judge)
        self._note(log, text)

    def expect_not_in_log(
        self, system: str, text: str, *, except_for: Sequence[str] = (), since_mark: bool = False
    ) -> None:
        """Lines that hold a text of `except_for` do not count. Needs evidence."""
        for fragment in (text, *except_for):
            require_text(fragment, "text")
        if any(contains_fragment(text, exception) for exception in except_for):
            raise InputError("The exception covers every line with the text, so none could fail.")
        control = self._logging_system(system, since_mark)

        def judge() -> list[str]:
            control.pods.refresh()
            lines = control.log(since_mark=since_mark).splitlines()
            counted = [x for x in lines if not any(contains_fragment(x, e) for e in except_for)]
            return self._holds(f'the log of system "{system}"', "\n".join(counted), text)

        if problems := judge():
            self._waits.fail("It has happened:", problems)
        if self._context.window is not None:
            self._waits.poll(judge)
        self._waits.raise_on_crash()
        if control.has_log_gap(since_mark=since_mark):
            raise Inconclusive(
                f'No verdict: the log of system "{system}" {_GAP} Begin with `system "{system}" is '
                "restarted`, restart it only that way, or mark the log after a pod has gone."
            )
        self._history.require_evidence(self._marked_at[system] if since_mark else 0)

    def expect_pod_log(self, target: Target, text: str, *, container: str | None = None) -> None:
        """Wait for the text in the present or previous run of any container, or of one."""
        require_text(text, "text")
        if (kind := self._context.kind(target.kind)).resource != "pods":
            raise InputError(
                f'A {kind.name} has no log. Write `some Pod labelled "selector" log contains`.'
            )
        view = self._context.view(self._context.query(target))
        logs: dict[str, str] = {}

        def judge() -> list[str]:
            view.update()
            pods = [pod for pod in view.objects if target.name or not is_terminating(pod)]
            if not pods or (len(pods) > 1 and target.quantifier == "the only"):
                return [f"expected {target}, found {len(pods)} pods"]
            simulated = [pod for pod in pods if is_simulated(pod)]
            if simulated and (target.quantifier != "some" or simulated == pods):
                raise Inconclusive(simulation_notice(simulated[0]))
            logs.update({title_of(pod): self._log_of(pod, container) for pod in pods})
            lacks = [self._lacks(f"the log of {t}", logs[t], text) for t in map(title_of, pods)]
            if target.quantifier == "some" and not all(lacks):
                return []
            return [line for lines in lacks for line in lines]

        self._waits.poll(judge)
        self._note("\n".join(logs.values()), text)

    def expect_served(self, system: str, path: str, text: str, *, port: int | None = None) -> None:
        """Wait until some pod of the system answers a GET with success and the text.

        Without `port`, each TCP port that its containers declare is tried, by HTTP and HTTPS.
        """
        require_text(text, "text")
        if not path.startswith("/") or ".." in path.split("/") or path.split() != [path]:
            raise InputError(f'"{path}" is not a path that a pod serves. Write one like /metrics.')
        if port is not None and not 0 < port < 2**16:
            raise InputError(f"{port} is not a port.")
        control = self._running_system(system)
        if port is None and not any(map(_ports_of, control.pods.workloads)):
            raise InputError(f'System "{system}" declares no port. Add `on port N` after the path.')
        body = ""

        def judge() -> list[str]:
            nonlocal body
            problems = []
            for pod in control.pods.live:
                for number in [port] if port else _ports_of(pod):
                    status, body = self._get(pod, number, path)
                    where = f"{path} on port {number} of {title_of(pod)}"
                    if not 200 <= status < 300:
                        problems.append(f"{where} gives {status}: {body.strip()[:200]}")
                    elif lacks := self._lacks(where, body, text):
                        problems += lacks
                    else:
                        return []
            return problems or [f'system "{system}" has no pod']

        self._waits.poll(judge)
        self._note(body, text)

    def _get(self, pod: Object, port: int, path: str) -> tuple[int, str]:
        cluster = self._context.session.cluster
        plain = cluster.pod_get(pod, port, path)
        if plain[0] not in (400, 500, 502, 503):  # how a TLS port takes plain HTTP
            return plain
        secure = cluster.pod_get(pod, port, path, tls=True)
        return plain if secure[0] >= 500 else secure

    def _running_system(self, name: str) -> SystemControl:
        control = self._system(name)
        if not control.pods.workloads:
            raise InputError(f'System "{name}" has no Deployment, StatefulSet or DaemonSet.')
        if (pods := control.pods.live) and all(map(is_simulated, pods)):
            raise Inconclusive(simulation_notice(pods[0]))
        return control

    def _logging_system(self, name: str, since_mark: bool = False) -> SystemControl:
        control = self._running_system(name)
        if not self._context.exclusive:
            raise InputError(
                f'Only a scenario that runs alone may judge the log of system "{name}". Tag it '
                "@exclusive; a Python test takes @pytest.mark.exclusive."
            )
        if since_mark and name not in self._marked_at:
            raise InputError(f'There is no mark. Add `system "{name}" log is marked` earlier.')
        return control

    def _log_of(self, pod: Object, container: str | None) -> str:
        spec = pod["spec"]
        names = [c["name"] for c in [*spec.get("initContainers", []), *spec["containers"]]]
        if container is not None and container not in names:
            raise InputError(
                f'{title_of(pod)} has no container "{container}". It has {", ".join(names)}.'
            )
        return "\n".join(
            self._context.session.cluster.pod_log(pod, status["name"], previous=previous)
            for status in statuses_of(pod)
            if container in (None, status["name"])
            for previous in ([True, False] if status["restartCount"] else [False])
        )

    def _lacks(self, what: str, whole: str, text: str) -> list[str]:
        if contains_fragment(whole, text):
            return []
        end = f"It ends:\n{last_lines(whole, _SHOWN_LINES)}" if whole.strip() else "It is empty."
        return [self._context.masker.text(f'{what} lacks "{text}". {end}')]

    def _holds(self, what: str, whole: str, text: str) -> list[str]:
        if not contains_fragment(whole, text):
            return []
        lines = last_lines("\n".join(_lines_with(whole, text)) or whole, _SHOWN_LINES)
        return [self._context.masker.text(f'{what} contains "{text}":\n{lines}')]

    def _note(self, whole: str, text: str) -> None:
        if line := next(_lines_with(whole, text), None):
            self._context.notes.append(self._context.masker.text(line)[:300])


def _lines_with(whole: str, text: str) -> Iterator[str]:
    return (line for line in whole.splitlines() if contains_fragment(line, text))


def _ports_of(obj: Object) -> list[int]:
    ports = (port for container in containers_of(obj) for port in container.get("ports") or [])
    return [port["containerPort"] for port in ports if port.get("protocol", "TCP") == "TCP"]
