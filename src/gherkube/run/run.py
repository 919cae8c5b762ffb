"""What the scenarios of one worker share: each cluster, its systems and its journal."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from gherkube.clusters.base import Cluster
from gherkube.clusters.lifecycle import ensure_started, make_cluster_directory, open_cluster
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import DEFAULT_CLUSTER, Config
from gherkube.errors import GherkubeError, InputError, SetupError, suggest
from gherkube.files import RunFiles, write_atomically
from gherkube.interruption import INTERRUPTED
from gherkube.kube.api import RUN_LABEL, Ref
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import Object, is_terminating, name_of, uid_of
from gherkube.kube.removal import await_absence, remove
from gherkube.kube.rights import Right
from gherkube.masking.masker import Masker
from gherkube.masking.secret_watch import SecretWatch
from gherkube.systems.manifests.sources import read_system
from gherkube.systems.system import System

if TYPE_CHECKING:
    from gherkube.proxy.proxied_system import ProxiedSystem

_NAMESPACE_SECONDS = 120


@dataclass
class Run:
    """A run on one cluster, as one process sees it. Each worker has one, with the same id.

    `on` gives the same run on another cluster, whose settings are then `config.cluster`.
    """

    id: str
    config: Config
    cluster: Cluster
    """Started when a scenario first needs it."""
    files: RunFiles
    owner: int | None
    """The process that the cluster must not outlive; None if it is kept."""
    masker: Masker = field(default_factory=Masker)
    systems: dict[str, System] = field(default_factory=dict)
    """Those on this cluster that have been asked for."""
    cluster_name: str = DEFAULT_CLUSTER
    proxies: dict[str, ProxiedSystem] = field(default_factory=dict)
    """The systems, of any cluster, that stay behind a proxy from one scenario to the next."""
    copies: list[Run] = field(default_factory=list)
    """The same run on further clusters like the default one, each for a worker of its own."""
    _secrets: SecretWatch | None = None
    _by_cluster: dict[str, Run] = field(default_factory=dict, repr=False, compare=False)
    _changed: threading.Condition = field(default_factory=threading.Condition)

    def __post_init__(self) -> None:
        self._by_cluster[self.cluster_name] = self

    def add_cluster(self, name: str, cluster: Cluster, owner: int | None) -> None:
        """Make one of the config's `clusters` known to `on`, without starting it."""
        config = self.config.model_copy(update={"cluster": cluster.settings})
        Run(
            self.id,
            config,
            cluster,
            self.files,
            owner,
            self.masker,
            cluster_name=name,
            _by_cluster=self._by_cluster,
            _changed=self._changed,
        )

    def add_copy(self, directory: Path) -> None:
        """Add to `copies`, without starting the cluster."""
        make_cluster_directory(directory, self.files)
        cluster = open_cluster(self.cluster.settings, directory)
        cluster.shared_with_copies = self.cluster.shared_with_copies = self.files
        self.copies.append(Run(self.id, self.config, cluster, self.files, self.owner, self.masker))

    def on(self, cluster: str) -> Run:
        """Return the run on a cluster of the config."""
        if cluster not in self._by_cluster:
            raise unknown_cluster(cluster, self.config)
        return self._by_cluster[cluster]

    @property
    def on_each_cluster(self) -> list[Run]:
        """The run on each cluster, started or not; the default one first."""
        return list(self._by_cluster.values())

    @property
    def on_started_clusters(self) -> list[Run]:
        """The run on each cluster and copy that any process has started."""
        return [run for run in (*self.on_each_cluster, *self.copies) if run.has_cluster]

    @property
    def where(self) -> str:
        """Words to append that name the cluster; none if the config has only one."""
        return f' on cluster "{self.cluster_name}"' if self.config.clusters else ""

    @property
    def cluster_outlives_run(self) -> bool:
        """Whether the cluster outlives the run, so that nothing may be left in it."""
        return self.owner is None or self.cluster.is_shared

    @cached_property
    def session(self) -> ClusterSession:
        """Start the cluster unless a process has, and connect. A failed start is not retried."""
        failure = self.files.start_failure(self.cluster_name)
        if self.cluster_name != DEFAULT_CLUSTER:
            make_cluster_directory(self.cluster.directory, self.files)
        with FileLock(self.cluster.files.start_lock):
            if failure.exists():
                raise SetupError(failure.read_text())
            try:
                ensure_started(self.cluster, self.owner)
                return ClusterSession(
                    self.cluster,
                    self.config,
                    self.id,
                    self._mask_log,
                    self._changed,
                    self.masker.learn,
                )
            except GherkubeError as error:
                which = f'Cluster "{self.cluster_name}": ' if self.config.clusters else ""
                with contextlib.suppress(OSError):  # the cause may be a full disk
                    write_atomically(failure, f"{which}{error}")
                raise SetupError(f"{which}{error}") from error

    def watch_secrets(self) -> SecretWatch:
        """Start teaching the masker the cluster's Secrets, unless that has begun."""
        self._secrets = self._secrets or SecretWatch(self.session, self.masker)
        return self._secrets

    def _mask_log(self, log: str) -> str:
        """Mask a system's log, which may hold a Secret that no step has named."""
        journal = self.session.journal
        self.watch_secrets().learn_namespaces(journal.namespaces)
        return self.masker.text(log)

    @property
    def has_cluster(self) -> bool:
        return self.cluster.files.started.exists()

    def system(self, name: str) -> System:
        """Return a system of the config, on whichever cluster it belongs to."""
        if name not in self.config.systems:
            raise unknown_system(name, self.config)
        run = self.on(self.config.systems[name].cluster)
        if name not in run.systems:
            run.systems[name] = System(run.session, name)
        return run.systems[name]

    def reset_releases(self, but: Collection[str] = ()) -> None:
        """Bring the systems that a scenario left at another release back to their present one."""
        for name, settings in self.config.systems.items():
            is_due = settings.releases and settings.cluster == self.cluster_name and name not in but
            if is_due and (system := self.system(name)).has_other_release:
                with self.masking_secrets_of(name, None):
                    system.ensure_installed()

    @contextlib.contextmanager
    def masking_secrets_of(self, name: str, release: str | None) -> Iterator[None]:
        """Learn a release's Secrets if it cannot be applied: the refusal may echo one."""
        try:
            yield
        except SetupError:
            with contextlib.suppress(GherkubeError):
                for obj in read_system(name, self.config, release):
                    self.masker.learn(obj)
            raise

    def await_namespaces(self, *, of_any_run: bool = False) -> list[str]:
        """Wait until the namespaces that scenarios have deleted are gone."""
        if not self.session.api.rights.allow(*Right.on(NAMESPACES, None, "list", "watch")):
            return []  # then no scenario has made one
        selector = RUN_LABEL if of_any_run else f"{RUN_LABEL}={self.id}"
        namespaces = self.session.api.list(NAMESPACES, selector=selector).items
        terminating = [(Ref.of(NAMESPACES, n), uid_of(n)) for n in namespaces if is_terminating(n)]
        return await_absence(
            self.session.journal, terminating, _NAMESPACE_SECONDS, outwait_discovery=of_any_run
        )

    def clean_up_shared_cluster(self) -> list[str]:
        """Remove all that the run created. Returns a line for each object that remains."""
        # Custom resources in those namespaces must go before their operator does.
        problems = self.await_namespaces()
        for name, settings in reversed(self.config.systems.items()):
            if settings.cluster == self.cluster_name:
                problems += self.system(name).uninstall()
        if (file := self.cluster.files.early_namespaces).exists():
            lines = map(str.split, file.read_text().splitlines())
            early = [(Ref(NAMESPACES, None, name), uid) for name, uid in lines]
            journal = self.session.journal
            problems += remove(journal, early, _NAMESPACE_SECONDS, await_namespaces=True)
        return problems

    def remove_at_end(self, namespace: Object) -> None:
        """Have a shared cluster's clean-up remove a namespace that no system or scenario owns."""
        if self.cluster.is_shared:
            with self.cluster.files.early_namespaces.open("a") as file:
                file.write(f"{name_of(namespace)} {uid_of(namespace)}\n")

    def remove_proxies(self) -> None:
        """Let the systems in `proxies` reach the API server directly again."""
        while self.proxies:
            with contextlib.suppress(GherkubeError):  # without its proxy, a pod still gets there
                self.proxies.popitem()[1].close(wait=not INTERRUPTED.is_set())

    def close(self) -> None:
        """Close the watches and systems of every cluster."""
        for run in self.on_each_cluster:
            run.close_here()

    def close_here(self) -> None:
        for system in self.systems.values():
            system.close()
        if self._secrets:
            self._secrets.close()
        if "session" in self.__dict__:
            self.session.close()


def unknown_cluster(name: str, config: Config) -> InputError:
    """Build the error for a name that is not under `clusters:`."""
    known = config.cluster_names
    advice = suggest(name, known) or (
        f" It has {', '.join(known)}." if config.clusters else " Describe it under `clusters:`."
    )
    return InputError(f'gherkube.yaml has no cluster "{name}".{advice}')


def require_on_cluster(system: str, cluster: str | None, config: Config) -> None:
    """Refuse a step that puts a system on another cluster than the config does."""
    if system not in config.systems:
        raise unknown_system(system, config)
    if cluster not in (None, own := config.systems[system].cluster):
        raise InputError(
            f'System "{system}" is on cluster "{own}", not on "{cluster}". Leave out `on cluster`, '
            f"or describe a system with `cluster: {cluster}` in gherkube.yaml."
        )


def unknown_system(name: str, config: Config) -> InputError:
    """Build the error for a name that is not under `systems:`."""
    known = config.systems
    advice = suggest(name, known) or (
        f" It has {', '.join(known)}." if known else " Describe it under `systems:`."
    )
    return InputError(f'gherkube.yaml has no system "{name}".{advice}')
