"""What the scenarios of one worker share: the cluster, its systems and the journal."""

from dataclasses import dataclass, field
from functools import cached_property

from filelock import FileLock

from gherkube.clusters.base import Cluster
from gherkube.clusters.lifecycle import ensure_started
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Config
from gherkube.errors import GherkubeError, InputError, SetupError, suggest
from gherkube.files import RunFiles
from gherkube.kube.api import RUN_LABEL, Ref
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import is_terminating, uid_of
from gherkube.kube.removal import await_absence
from gherkube.masking.masker import Masker
from gherkube.masking.secret_watch import SecretWatch
from gherkube.systems.system import System

_NAMESPACE_SECONDS = 120


@dataclass
class Run:
    """A run as one process sees it. Under xdist, each worker has one, with the same id."""

    id: str
    config: Config
    cluster: Cluster
    """Started when a scenario first needs it."""
    files: RunFiles
    owner: int | None
    """The process that the cluster must not outlive; None if it is kept."""
    masker: Masker = field(default_factory=Masker)
    systems: dict[str, System] = field(default_factory=dict)
    _secrets: SecretWatch | None = None

    @property
    def cluster_outlives_run(self) -> bool:
        """Whether the cluster outlives the run, so that nothing may be left in it."""
        return self.owner is None or self.cluster.is_shared

    @cached_property
    def session(self) -> ClusterSession:
        """Start the cluster unless a process has, and connect. A failed start is not retried."""
        failure = self.files.start_failure
        with FileLock(self.cluster.files.start_lock):
            if failure.exists():
                raise SetupError(failure.read_text())
            try:
                ensure_started(self.cluster, self.owner)
                return ClusterSession(self.cluster, self.config, self.id, self._mask_log)
            except GherkubeError as error:
                failure.write_text(str(error))
                raise SetupError(str(error)) from error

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
        if name not in self.config.systems:
            raise unknown_system(name, self.config)
        if name not in self.systems:
            self.systems[name] = System(self.session, name)
        return self.systems[name]

    def await_namespaces(self, *, of_any_run: bool = False) -> list[str]:
        """Wait until the namespaces that scenarios have deleted are gone."""
        selector = RUN_LABEL if of_any_run else f"{RUN_LABEL}={self.id}"
        namespaces = self.session.api.list(NAMESPACES, selector=selector).items
        terminating = [(Ref.of(NAMESPACES, n), uid_of(n)) for n in namespaces if is_terminating(n)]
        return await_absence(self.session.journal, terminating, _NAMESPACE_SECONDS)

    def clean_up_shared_cluster(self) -> list[str]:
        """Remove all that the run created. Returns a line for each object that remains."""
        # Custom resources in those namespaces must go before their operator does.
        problems = self.await_namespaces()
        for name in reversed(self.config.systems):
            problems += self.system(name).uninstall()
        return problems

    def close(self) -> None:
        for system in self.systems.values():
            system.close()
        if self._secrets:
            self._secrets.close()
        if "session" in self.__dict__:
            self.session.close()


def unknown_system(name: str, config: Config) -> InputError:
    """Build the error for a name that is not under `systems:`."""
    known = config.systems
    advice = suggest(name, known) or (
        f" It has {', '.join(known)}." if known else " Describe it under `systems:`."
    )
    return InputError(f'gherkube.yaml has no system "{name}".{advice}')
