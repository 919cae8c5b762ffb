"""The status of one container that does not run, as it is told to behave."""

import math
import time

from gherkube.kube.objects import Object
from gherkube.providers.local.kubelet import status

_EXIT_CODES = {"succeed": 0, "fail": 1}
_FIRST_BACK_OFF_SECONDS = 0.02  # it doubles, so a Job's default limit of 6 takes about a second


class SimulatedContainer:
    """Remembers a container's restarts, and says when its status will next change by itself."""

    def __init__(self, since: str) -> None:
        self.changes_in: float | None = None
        self._since, self._began = since, time.monotonic()
        self._crashing_since: float | None = None
        self._earlier_restarts = 0
        self._last_state: Object = {}

    def status(self, pod: Object, spec: Object, how: str | None) -> Object:
        """`how` is a value of an image's `simulate`; with any other, the container is Ready."""
        self.changes_in = None
        code, is_once = _EXIT_CODES.get(how or ""), status.runs_to_completion(pod, spec)
        is_sidecar = status.is_init(pod, spec) and not is_once
        policy = "Always" if is_sidecar else pod["spec"]["restartPolicy"]
        if is_once and not code:
            code = None  # it has succeeded anyway
        shown = status.simulated_status(pod, spec, self._since, exit_code=code)
        if code is not None and (policy == "Always" or (code and policy == "OnFailure")):
            return self._crash_loop(shown)
        if self._crashing_since is not None:
            self._earlier_restarts += self._restarts_after(self._waited()) + 1
            self._crashing_since = None
        if how == "pull-error":
            return _pull_error(spec)
        if how == "probe-delay" and (left := self._delay_left(spec)) > 0:
            self.changes_in = left
        if not is_once and (how == "unready" or self.changes_in):
            shown["ready"] = False
        return self.with_past(shown)

    def with_past(self, shown: Object) -> Object:
        past = {"restartCount": self._earlier_restarts, "lastState": self._last_state}
        return shown | past if self._last_state else shown

    def _crash_loop(self, ended: Object) -> Object:
        end, last = ended["state"]["terminated"], self._last_state.get("terminated", {})
        if self._crashing_since is None or last["exitCode"] != end["exitCode"]:
            self._last_state = ended["state"]
        self._crashing_since = self._crashing_since or time.monotonic()
        restarts = self._restarts_after(waited := self._waited())
        self.changes_in = _FIRST_BACK_OFF_SECONDS * (2 ** (restarts + 1) - 1) - waited
        message = f"back-off restarting simulated container={ended['name']}"
        return self.with_past(ended) | {
            "state": {"waiting": {"reason": "CrashLoopBackOff", "message": message}},
            "restartCount": self._earlier_restarts + restarts,
        }

    def _waited(self) -> float:
        return time.monotonic() - (self._crashing_since or 0)

    @staticmethod
    def _restarts_after(seconds: float) -> int:
        return int(math.log2(seconds / _FIRST_BACK_OFF_SECONDS + 1))

    def _delay_left(self, spec: Object) -> float:
        probes = (spec.get(name, {}) for name in ("startupProbe", "readinessProbe"))
        delay: int = max(probe.get("initialDelaySeconds", 0) for probe in probes)
        return self._began + delay - time.monotonic()


def _pull_error(spec: Object) -> Object:
    message = f'Back-off pulling image "{spec["image"]}", which has `simulate: pull-error`'
    waiting = {"reason": "ImagePullBackOff", "message": message}
    return status.container_status(spec, {"waiting": waiting})
