"""Runs one container of a real pod."""

import contextlib
import logging
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from gherkube.errors import GherkubeError
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.workloads import UNSANDBOXED
from gherkube.providers.local.image_records import find_image
from gherkube.providers.local.kubelet import development, hidden_paths, status
from gherkube.providers.local.kubelet.launch import Launch, how_to_fix
from gherkube.providers.local.kubelet.node import Node, PodEnvironment
from gherkube.providers.local.kubelet.probes import Prober
from gherkube.providers.local.kubelet.status import CannotStart
from gherkube.providers.local.threads import in_background

_BACK_OFF_SECONDS = (0.0, 0.5, 1.0, 2.0, 4.0)
_HEALTHY_SECONDS = 10.0  # a run this long resets the back-off
_RETRY_SECONDS = (0.05, 1.0)
_FIRST_LOOK_SECONDS = 0.06  # a real kubelet, too, never shows a process Ready that exits at once


class Container:
    """Restarts a container's process as its policy says, and calls `changed` on a new status."""

    def __init__(self, node: Node, pod: Object, spec: Object, changed: Callable[[], None]) -> None:
        self.spec = spec
        self.exit_code: int | None = None
        """Set once it has ended for good."""
        self.running: Launch | None = None
        self._node, self._pod, self._changed = node, pod, changed
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._state: Object = {"waiting": {"reason": status.CREATING}}
        self._last_state: Object = {}
        self._run = -1
        self._prober: Prober | None = None
        self._process: tuple[subprocess.Popen[bytes], psutil.Process | None] | None = None
        self._kill_timers: list[threading.Timer] = []
        self._why_killed: str | None = None
        self._plain = False
        self._kills: list[threading.Event] = []

    def status(self) -> Object:
        with self._lock:
            if self._prober:
                started, ready = self._prober.started, self._prober.ready
            else:
                is_init = status.runs_to_completion(self._pod, self.spec)
                started, ready = False, is_init and self.exit_code == 0
            return status.container_status(
                self.spec,
                self._state,
                lastState=self._last_state,
                restartCount=max(self._run, 0),
                started=started,
                ready=ready,
                imageID=f"{UNSANDBOXED}{socket.gethostname()}" if self._plain else "",
                **({"containerID": self._container_id()} if self._run >= 0 else {}),
            )

    def log_of(self, run: int) -> Path:
        return self._node.layout.container_logs(self._pod, self.spec["name"]) / f"{run}.log"

    def keep_running(self, environment: PodEnvironment, policy: str) -> None:
        """Run and restart the container until its restart policy or `stop` ends that."""
        failures = 0
        while True:
            began = time.monotonic()
            if (end := self._run_when_possible(environment)) is None:
                break
            is_done = policy == "Never" or (policy == "OnFailure" and end["exitCode"] == 0)
            if is_done or self._stopping.is_set():
                with self._lock:
                    self._prober, self._state = None, {"terminated": end}
                    self.exit_code = end["exitCode"]
                break
            if self._kills or time.monotonic() - began > _HEALTHY_SECONDS:
                failures = 0
            pause = _BACK_OFF_SECONDS[min(failures, len(_BACK_OFF_SECONDS) - 1)]
            failures += 1
            message = f"back-off {pause:g}s restarting failed container={self.spec['name']}"
            with self._lock:
                self._prober, self._last_state = None, {"terminated": end}
                self._state = {"waiting": {"reason": "CrashLoopBackOff", "message": message}}
            self._report_exit()
            self._stopping.wait(pause)
        self._report_exit()

    def kill(self) -> threading.Event:
        """Send SIGKILL, and restart with no back-off. The event is set once that is reported."""
        has_ended = threading.Event()
        with self._lock:
            if self._process is None:
                has_ended.set()
            else:
                self._kills.append(has_ended)
                self._why_killed = status.KILLED
                self._kill(*self._process)
        return has_ended

    def _report_exit(self) -> None:
        self._changed()
        while self._kills:
            self._kills.pop().set()

    def stop(self, grace: float) -> None:
        """Send SIGTERM, and SIGKILL after the grace period."""
        self._stopping.set()
        self._terminate(grace)

    def _run_when_possible(self, environment: PodEnvironment) -> Object | None:
        pause, longest = _RETRY_SECONDS
        while not self._stopping.is_set():
            try:
                return self._run_once(environment)
            except CannotStart as error:
                waiting = {"reason": error.reason, "message": str(error)}
            except GherkubeError as error:
                waiting = {"reason": status.CREATING, "message": str(error)}
            except Exception as error:
                logging.exception("Could not start %s", self._container_id())
                message = f"Could not start it: {error!r}"
                waiting = {"reason": status.CREATE_ERROR, "message": message}
            with self._lock:
                self._prober, self._state = None, {"waiting": waiting}
            self._changed()
            self._stopping.wait(pause)
            pause = min(pause * 1.3, longest)
        return None

    def _run_once(self, environment: PodEnvironment) -> Object:
        node = self._node
        if (image := find_image(node.layout, self.spec["image"])) is None:
            raise CannotStart("Its image no longer has a command. Delete the pod.")
        launch = Launch(environment, self.spec, image)
        log = self.log_of(self._run + 1)
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")
        began = status.now()
        with log.open("ab") as output, tempfile.TemporaryFile(dir=environment.directory) as report:
            child = launch.spawn(launch.command, output, report)
            program = _find_program(child, sandboxed=bool(image.bwrap))
            probed = development.probed(image, self.spec)
            prober = Prober(probed, environment.network, launch.execute, self._changed, self._fail)
            if program and prober.ready and _exits_at_once(child):
                program = None
            with self._lock:
                self._plain = not image.bwrap
                self._process, self._why_killed = (child, program), None
                self._run += 1
                if program:
                    self._prober, self._state = prober, {"running": {"startedAt": began}}
                    self.running = launch
                    prober.ready &= not status.runs_to_completion(self._pod, self.spec)
            if self._stopping.is_set():
                self._terminate(0)
            elif program:
                prober.start()
                in_background(self._changed)
            code = node.children.wait(child)
            prober.stop()
            with self._lock:
                self._process = self.running = None
                while self._kill_timers:
                    self._kill_timers.pop().cancel()
                report.seek(0)
                # bubblewrap exits with 1 for its own failures too, but then reports no exit code.
                if image.bwrap and code == 1 and b"exit-code" not in report.read():
                    self._run -= 1
                    cause = log.read_text(errors="replace").strip()[-1000:]
                    fix = (
                        how_to_fix(image) if "execvp" in cause else "Check the container's volumes."
                    )
                    fix = hidden_paths.explain(image, log, self.spec) or fix
                    raise CannotStart(f"Its sandbox could not start it: {cause}. {fix}")
        message = self._why_killed
        if code and not message and not self._stopping.is_set():
            message = hidden_paths.explain(image, log, self.spec)
        return {
            "exitCode": code,
            "reason": "Error" if code else "Completed",
            "startedAt": began,
            "finishedAt": status.now(),
            "containerID": self._container_id(),
            **({"message": message} if message else {}),
        }

    def _container_id(self) -> str:
        return f"{status.PROCESS}{uid_of(self._pod)}/{self.spec['name']}/{self._run}"

    def _fail(self, why: str) -> None:
        self._why_killed = why
        self._terminate(self._pod["spec"]["terminationGracePeriodSeconds"])

    def _terminate(self, grace: float) -> None:
        with self._lock:
            if self._process is None:
                return
            child, program = self._process
            if not self._kill_timers:
                _send(program, signal.SIGTERM)
            timer = threading.Timer(grace, self._kill, [child, program])
            self._kill_timers.append(timer)
            timer.start()

    def _kill(self, child: subprocess.Popen[bytes], program: psutil.Process | None) -> None:
        # Where possible the program itself, so that its sandbox ends only after it has.
        if not _send(program, signal.SIGKILL):
            self._node.children.kill(child)


def _send(program: psutil.Process | None, number: signal.Signals) -> bool:
    with contextlib.suppress(psutil.Error):
        if program:
            program.send_signal(number)
            return True
    return False


def _exits_at_once(child: subprocess.Popen[bytes]) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(_FIRST_LOOK_SECONDS)
    return child.returncode is not None


def _find_program(child: subprocess.Popen[bytes], *, sandboxed: bool) -> psutil.Process | None:
    """The container's own process, once it exists; None if the run ended before it was seen."""
    with contextlib.suppress(psutil.Error):
        outer = psutil.Process(child.pid)
        if not sandboxed:
            return outer
        while child.poll() is None:
            time.sleep(0.005)
            for sandbox_init in outer.children():
                if started := sandbox_init.children():
                    return min(started, key=lambda each: (each.create_time(), each.pid))
    return None
