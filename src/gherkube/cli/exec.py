"""`gherkube exec`: runs a command against the kept cluster, or a throw-away one."""

import argparse
import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gherkube import progress
from gherkube.cli.settings import config_of
from gherkube.cli.signals import has_terminal
from gherkube.clusters import lifecycle
from gherkube.clusters.base import Cluster
from gherkube.clusters.programs import program
from gherkube.config.model import DEFAULT_CLUSTER, Config
from gherkube.develop.tools import Tools
from gherkube.errors import GherkubeError, InputError
from gherkube.files import RunFiles, write_atomically
from gherkube.kube.objects import uid_of
from gherkube.kube.workloads import exits_of
from gherkube.run.cluster_lock import lock_cluster
from gherkube.run.run import Run, unknown_system

_CANNOT_EXECUTE, _NOT_FOUND, _SIGNALLED = 126, 127, 128  # as in a shell


def exec_command(args: argparse.Namespace) -> int:
    """Install the systems, run the command, and return its exit status."""
    words = args.words[1:] if args.words[:1] == ["--"] else args.words
    if not words:
        raise InputError("Name a command, as in `gherkube exec -- kubectl get pods -A`.")
    config, names = config_of(args), list(dict.fromkeys(args.system or []))
    for name in filter(None, [*names, args.debugger]):
        if name not in config.systems:
            raise unknown_system(name, config)
    if args.debugger and args.debugger not in names:
        names.append(args.debugger)
    if words[0] != "kubectl" and not (shutil.which(words[0]) or Path(words[0]).is_file()):
        print(f'gherkube: The command "{words[0]}" was not found.', file=sys.stderr)
        return _NOT_FOUND
    tools = Tools.read(lambda name: getattr(args, name))
    with _opened(config, args.cluster) as run:
        tools.attach(run)
        try:
            environment = _prepare(run, names)
            with _reporting_crashes(run, names):
                return _run_in_foreground(words, environment)
        finally:
            for line in tools.finish(run):
                print(line, file=sys.stderr)


@contextlib.contextmanager
def _opened(config: Config, provider: str | None) -> Iterator[Run]:
    """Give a run on the kept clusters. Where none is kept, it gets one that ends with it."""
    with contextlib.ExitStack() as stack:
        directory, owner_lock = lifecycle.make_run_directory()
        stack.callback(os.close, owner_lock)
        stack.callback(lifecycle.remove, directory)

        def place(name: str, own: Path) -> tuple[Cluster, int | None]:
            settings = config.clusters.get(name, config.cluster)
            is_shared = lifecycle.provider_class(settings.provider).is_shared
            wanted = settings.provider if provider or is_shared or name in config.clusters else None
            if kept := lifecycle.find_kept(config.directory, settings, wanted, name):
                return kept, None
            stack.callback(lifecycle.remove, own)
            return lifecycle.open_cluster(settings, own), os.getpid()

        cluster, owner = place(DEFAULT_CLUSTER, directory)
        run = Run(secrets.token_hex(4), config, cluster, RunFiles(directory), owner)
        for name in config.clusters:
            run.add_cluster(name, *place(name, lifecycle.name_cluster_directory()))
        stack.callback(run.close)
        stack.callback(_clean_up_shared_clusters, run)
        try:
            yield run
        except GherkubeError as error:
            error.message = run.masker.text(error.message)
            raise


def _clean_up_shared_clusters(run: Run) -> None:
    for each in run.on_each_cluster:
        if each.has_cluster and each.cluster.is_shared:
            for problem in each.clean_up_shared_cluster():
                progress.say(problem)


def _prepare(run: Run, systems: Sequence[str]) -> dict[str, str]:
    """Start the clusters and install the systems. Returns the command's environment."""
    own = run.files.directory / "exec"
    (own / "bin").mkdir(parents=True)
    (own / "bin" / "kubectl").symlink_to(program("kubectl", run.cluster.settings))
    environment = {
        **os.environ,
        "KUBECACHEDIR": str(own / "cache"),
        "PATH": f"{own / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    }
    for each in run.on_each_cluster:
        # A copy, so that `kubectl config` cannot redirect later runs.
        copy = own / f"kubeconfig.{each.cluster_name}"
        write_atomically(copy, each.session.cluster.kubeconfig.read_bytes())
        suffix = "" if each is run else "_" + each.cluster_name.upper().replace("-", "_")
        environment[f"KUBECONFIG{suffix}"] = str(copy)
    for name in systems:
        system = run.system(name)
        with (
            lock_cluster(system.session.cluster.files, exclusive=False),
            run.masking_secrets_of(name, None),
        ):
            system.ensure_installed()
            system.wait_until_ready()
    return environment


@contextlib.contextmanager
def _reporting_crashes(run: Run, systems: Sequence[str]) -> Iterator[None]:
    """Name a crash, which the command would only see as a time-out, or not at all."""
    followed = {name: run.system(name).pods() for name in systems}
    before = {uid_of(pod): exits_of(pod) for pods in followed.values() for pod in pods.all}
    yield
    for name, pods in followed.items():
        with contextlib.suppress(GherkubeError):  # the command may have removed the cluster
            pods.refresh()
            for pod in pods.live:
                if exits_of(pod) > before.get(uid_of(pod), 0):
                    progress.say(f'system "{name}" crashed. {pods.describe_exit(pod)}')


def _run_in_foreground(words: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run a command on this terminal. It decides what a signal means, and may clean up first."""
    try:
        child = subprocess.Popen(words, env=environment)
    except OSError as error:
        print(f'gherkube: "{words[0]}" could not be started: {error.strerror}.', file=sys.stderr)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_EXECUTE

    def pass_on(number: int, _: object) -> None:
        if not (number == signal.SIGINT and has_terminal()):  # which has sent Ctrl-C to both
            child.send_signal(number)

    with contextlib.ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                handlers.callback(signal.signal, number, signal.signal(number, pass_on))
        status = child.wait()
    return status if status >= 0 else _SIGNALLED - status
