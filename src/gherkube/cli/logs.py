"""`gherkube logs`: a system's log on the kept or paused cluster."""

import argparse
import os
import re
import secrets
import sys
import time
from collections.abc import Callable

from gherkube import progress
from gherkube.cli.settings import config_of
from gherkube.clusters import lifecycle
from gherkube.clusters.base import LogEnding, is_simulated
from gherkube.clusters.paused import find_paused
from gherkube.config.model import Config
from gherkube.develop.systems import workloads_of
from gherkube.errors import ExitStatus, InputError, SetupError
from gherkube.files import ClusterFiles, RunFiles
from gherkube.kube.objects import name_of, uid_of
from gherkube.masking.masker import Masker
from gherkube.masking.pattern_files import load_patterns
from gherkube.run.run import Run, unknown_system
from gherkube.systems.install.state import Installation
from gherkube.systems.runtime.pods import ContainerRun, Pods

_KEY = re.compile("-----BEGIN [A-Z ]*PRIVATE KEY-----")
_POLL_SECONDS = 0.2
_IDLE_FACTOR = 10  # a long log is read less often


def logs(args: argparse.Namespace) -> int:
    """Print a system's log, and with `--follow` what it logs from then on."""
    config, name = config_of(args), args.system
    if name not in config.systems:
        raise unknown_system(name, config)
    run = _join(config, config.systems[name].cluster, Masker(reveal=args.show_secrets))
    try:
        _show(run, name, follow=args.follow)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        run.close()
    return ExitStatus.PASSED


def _join(config: Config, name: str, masker: Masker) -> Run:
    """Look at the cluster of a paused run, or else the kept one, without changing it."""
    suite, settings = config.directory, config.clusters.get(name, config.cluster)
    cluster = find_paused(suite, name) or lifecycle.find_kept(suite, settings, None, name)
    if cluster is None or not cluster.files.started.exists():
        raise InputError(
            f"No cluster is kept or paused for {suite}. Use `gherkube run` with --keep, --watch or "
            "--pause-on-failure first."
        )
    files, run_id = cluster.files, secrets.token_hex(4)
    if cluster.is_shared:  # a session records these two, and they must stay the paused run's
        run_id, namespace = files.run_id.read_text(), files.namespace.read_text() or None
        changes = {"namespace": config.namespace.model_copy(update={"name": namespace})}
        config = config.model_copy(update=changes)
    for other in config.cluster_names:  # a system may log what it has read on another cluster
        found = find_paused(suite, other)
        directory = found.directory if found else lifecycle.kept_directory(suite, other)
        load_patterns(masker, files if other == name else ClusterFiles(directory))
    return Run(run_id, config, cluster, RunFiles(cluster.directory), None, masker)


def _show(run: Run, name: str, *, follow: bool) -> None:
    state_file = run.cluster.files.system(name).state
    pods = Pods(run.session, [])
    printer, notice = _Printer(pods, run.session.mask), None
    while True:
        began = time.monotonic()
        state = Installation.load(state_file)  # a run may reinstall it with other workloads
        pods.follow(workloads_of(run.session, state) if state else [])
        pods.require_visible()
        before, notice = notice, _why_no_log(name, state, pods)
        if notice and not follow:
            raise InputError(notice)
        printer.print_new(is_last=not follow)
        if not follow:
            return
        if notice and notice != before:
            progress.say(f"{notice} Waiting.")
        if problem := run.cluster.breakdown():
            raise SetupError(problem)
        if not run.has_cluster:
            raise SetupError("The cluster has been removed.")
        time.sleep(max(_POLL_SECONDS, _IDLE_FACTOR * min(time.monotonic() - began, 0.5)))


def _why_no_log(name: str, state: Installation | None, pods: Pods) -> str | None:
    if state is None:
        return f'System "{name}" is not installed on this cluster: no scenario has asked for it.'
    if not pods.all:
        return f'System "{name}" has no pod: it is stopped, did not start, or has no workload.'
    if all(map(is_simulated, pods.all)):
        return f'The pods of system "{name}" are simulated. Give their image a `command`.'
    return None


class _Printer:
    """Prints each line once. The name of its container goes to standard error."""

    def __init__(self, pods: Pods, mask: Callable[[str], str]) -> None:
        self._pods, self._mask = pods, mask
        self._names: dict[str, str] = {}
        self._printed: dict[ContainerRun, tuple[int, int]] = {}  # a length, and that text's hash
        self._endings: dict[ContainerRun, LogEnding] = {}
        self._last: ContainerRun | None = None

    def print_new(self, *, is_last: bool) -> None:
        self._names |= {uid_of(pod): name_of(pod) for pod in self._pods.all}
        current = dict(self._pods.logs())
        for run in [run for run in self._endings if run not in current]:
            self._print(run, self._endings.pop(run)() or "")
        for run, text in current.items():
            # Half a line may end in half a Secret, which would not be masked.
            self._print(run, text if is_last else text[: text.rfind("\n") + 1])
        if not is_last:
            self._endings |= self._pods.follow_logs(but=self._endings)

    def _print(self, run: ContainerRun, text: str) -> None:
        length, digest = self._printed.get(run, (0, hash("")))
        if hash(text[:length]) != digest:  # it was rotated
            length = 0
        if not (new := text[length:]):
            return
        # A private key is masked by its first line, which an earlier read may have had.
        begin = text.rfind("-----BEGIN ", 0, length)
        if begin > text.rfind("-----END ", 0, length) and (key := _KEY.match(text, begin)):
            new = key[0] + new
        self._printed[run] = len(text), hash(text)
        if run != self._last:
            uid, container, restarts = self._last = run
            restart = f", restart {restarts}" if restarts else ""
            progress.say(f'container "{container}" of Pod "{self._names.get(uid, uid)}"{restart}')
        print(self._mask(new).removesuffix("\n"), flush=True)
