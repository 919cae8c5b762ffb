"""Runs the drafted config once on a throw-away cluster, to see what a first feature can expect.

The files cannot tell whether a sample is valid, or what the manager does about it.
"""

import contextlib
import os
import secrets
import time
from collections.abc import Callable, Iterator

from gherkube import progress
from gherkube.clusters import lifecycle
from gherkube.config.loading import CONFIG_NAME, load_config
from gherkube.errors import GherkubeError, SetupError, shown_path
from gherkube.files import RunFiles
from gherkube.init.draft import Draft
from gherkube.init.findings import Findings, Response, Tried
from gherkube.init.responses import response_to, word_for
from gherkube.init.samples import Sample, moved
from gherkube.init.stand_ins import crds_missed_in, namespaces
from gherkube.kube.api import Ref
from gherkube.kube.audit import Request
from gherkube.kube.discovery import LEASES, NAMESPACES, Kind
from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.kube.polling import poll
from gherkube.kube.removal import remove
from gherkube.kube.workloads import exits_of
from gherkube.run.run import Run
from gherkube.scenario.namespace import ScenarioNamespace
from gherkube.systems.runtime.pods import accounts_of
from gherkube.systems.runtime.readiness import holds_lease

_MOST_STARTS = 5
_MOST_RESPONDING = 3
_MOST_ACCEPTED = 5
_QUIET_SECONDS = 1.5
_FIRST_SIGN_SECONDS = 3.0
_SETTLE_SECONDS = 10.0
_FINALIZE_SECONDS = 5.0


class _MissesCrds(SetupError):
    """The manager looks for kinds that the cluster lacks."""

    def __init__(self, crds: list[Object]) -> None:
        super().__init__(f"The manager needs the CRDs {', '.join(map(name_of, crds))}.")
        self.crds = crds


def try_draft(draft: Draft, samples: list[Sample]) -> Findings:
    """Start the system and try samples. Adds to the draft what that shows it to lack."""
    for _ in range(_MOST_STARTS - 1):
        try:
            return _try_once(draft, samples)
        except _MissesCrds as error:
            progress.say(f"adding stand-ins for {', '.join(map(name_of, error.crds))}")
            draft.stand_ins += error.crds
    return _try_once(draft, samples)


def _try_once(draft: Draft, samples: list[Sample]) -> Findings:
    with _throw_away_run(draft) as run:
        first_run = _FirstRun(run, draft)
        first_run.start()
        first_run.try_samples(samples)
        return first_run.findings


@contextlib.contextmanager
def _throw_away_run(draft: Draft) -> Iterator[Run]:
    directory, lock = lifecycle.make_run_directory()
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, lock)
        stack.callback(lifecycle.remove, directory)
        file, stand_ins = directory / CONFIG_NAME, directory / "stand-ins.yaml"
        stand_ins.write_text(draft.stand_ins_text())
        file.write_text(draft.config_text(stand_ins))
        config = load_config(file).read_from(draft.suite / CONFIG_NAME)
        cluster = lifecycle.open_cluster(config.cluster, directory)
        run = Run(secrets.token_hex(4), config, cluster, RunFiles(directory), os.getpid())
        stack.callback(run.close)
        yield run


class _FirstRun:
    """One start of the system."""

    def __init__(self, run: Run, draft: Draft) -> None:
        self.findings = Findings()
        self._draft = draft
        self._session, self._api = run.session, run.session.api
        self._system = run.system(draft.project.name)
        self._audit = run.session.audit_from_now()
        self._runs = bool(draft.manager and draft.manager.runs)
        self._accounts = accounts_of(draft.objects)
        self._watched: dict[str, str | None] = {}

    def start(self) -> None:
        """Install the system, and learn what the manager watches and which Lease it holds."""
        try:
            self._system.ensure_installed()
        except SetupError as error:
            self._require_crds(str(error))
            raise
        if not self._runs:
            return
        own = self._draft.project.own_kinds
        # A manager is Ready before it leads, and leads before it watches.
        _settled(lambda: len(self._requests("watch")), first_sign=_SETTLE_SECONDS / 2)
        pods = self._system.pods()
        self._require_crds("".join(text for _, text in pods.logs()))
        for lease in self._api.list(LEASES).items:
            if any(holds_lease(pod, lease) for pod in pods.live):
                self._draft.lease = name_of(lease)
        self._api.discovery.forget()  # it may date from before the CRDs were served
        watches = [(k, r) for r in self._requests("watch") if (k := self._kind_in(r))]
        watches.sort(key=lambda w: ((w[0].group, w[0].name) not in own, w[0].name, w[1].uri))
        for kind, request in watches:
            if self._watched.setdefault(kind.resource, request.namespace) == request.namespace:
                self.findings.watched.append((word_for(kind, self._api), request.namespace))

    def try_samples(self, samples: list[Sample]) -> None:
        """Try one sample after another, as scenarios would, until there are enough."""
        tried = self.findings.tried
        for sample in samples:
            responding = [each for each in tried if any(each.responses)]
            if len(responding) == _MOST_RESPONDING or len(tried) == _MOST_ACCEPTED:
                return
            if sample.resources[0]["kind"] in (t.sample.resources[0]["kind"] for t in responding):
                continue
            shown, exits = shown_path(sample.file.path), self._exits()
            progress.say(f"trying {shown}")
            try:
                outcome = self._try(sample)
                if self._exits() != exits:
                    raise SetupError("the manager crashed")
                tried.append(outcome)
            except GherkubeError as error:
                self.findings.notes.append(f"{shown} is left out: {error}")
                if self._exits() != exits:
                    self._system.stop()
                    self._system.restore()

    def _try(self, sample: Sample) -> Tried:
        objects = [obj for file in (*sample.inputs, sample.file) for obj in file.objects]
        kind = self._api.discovery.of_object(sample.resources[0], grace=0)
        only = self._watched.get(kind.resource) if kind.namespaced else None
        moved_to = only if only != namespace_of(sample.resources[0]) else None
        named = [name_of(obj) for obj in objects if obj["kind"] == "Namespace"]
        named += [moved_to] if moved_to else list(filter(None, map(namespace_of, objects)))
        for namespace in namespaces(named, []):
            self._api.apply(Ref.of(NAMESPACES, namespace), namespace)
        home = ScenarioNamespace.create(self._session).name
        fixed = {"default", *named, *filter(None, map(namespace_of, self._draft.objects))}
        created: list[tuple[Ref, Object]] = []
        try:
            for obj in objects:
                ref, located = self._api.locate(moved(obj, moved_to), home)
                stored, is_new = self._api.apply(ref, located)
                created += [(ref, stored)] * is_new
            own = self._draft.project.own_kinds
            resources = [(r, o) for r, o in created if (r.kind.group, r.kind.name) in own]
            responses = self._responses(resources, fixed) if self._runs else []
        finally:
            kept = self._delete(created)
        for (ref, _), response in zip(resources, responses, strict=False):
            if set(kept.get(ref, [])) <= set(response.finalizers):
                response.kept_finalizers = kept.pop(ref, [])
        if kept:
            raise SetupError(f"{next(iter(kept))} stays after it is deleted")
        self._draft.add_namespaces(named)
        return Tried(sample, moved_to, any(r.namespace != home for r, _ in created), responses)

    def _responses(self, resources: list[tuple[Ref, Object]], fixed: set[str]) -> list[Response]:
        latest: list[Response] = []

        def look() -> list[Response]:
            writes = self._requests("create", "patch")
            written = sorted(set(filter(None, map(self._kind_in, writes))), key=lambda k: k.name)
            latest[:] = [response_to(self._api, r, o, written, fixed) for r, o in resources]
            return list(filter(None, latest))

        _settled(look, first_sign=_FIRST_SIGN_SECONDS)
        return latest

    def _delete(self, created: list[tuple[Ref, Object]]) -> dict[Ref, list[str]]:
        """Delete as a scenario's clean-up does. Returns the finalizers that had to be taken off."""
        kept, newest_first = {}, created[::-1]
        # Custom resources first, since the manager may need the rest to finalize them.
        for ref, obj in sorted(newest_first, key=lambda each: each[0].kind.is_built_in):
            if remove(self._session.journal, [(ref, uid_of(obj))], _FINALIZE_SECONDS):
                kept[ref] = (self._api.get(ref) or obj)["metadata"].get("finalizers") or []
                with contextlib.suppress(GherkubeError):
                    self._api.patch(ref, {"metadata": {"finalizers": None}})
        return kept

    def _require_crds(self, log: str) -> None:
        if crds := crds_missed_in(log, self._draft.objects):
            raise _MissesCrds(crds)

    def _requests(self, *verbs: str) -> list[Request]:
        requests = self._audit.requests() if self._audit else []
        own = (request for request in requests if request.user in self._accounts)
        return [request for request in own if request.verb in verbs and request.status < 400]

    def _kind_in(self, request: Request) -> Kind | None:
        kinds = (k for k in self._api.discovery.all_kinds() if "list" in k.verbs)
        wanted = request.group, request.resource
        return next((kind for kind in kinds if (kind.group, kind.plural) == wanted), None)

    def _exits(self) -> int:
        pods = self._system.pods()
        return sum(map(exits_of, pods.all))


def _settled(look: Callable[[], object], first_sign: float) -> None:
    """Wait until `look` gives something that has stopped changing, or nothing for `first_sign`."""
    last: object = None
    since = time.monotonic()

    def is_quiet() -> bool:
        nonlocal last, since
        if (now := look()) != last:
            last, since = now, time.monotonic()
        return time.monotonic() - since > (_QUIET_SECONDS if now else first_sign)

    poll(is_quiet, _SETTLE_SECONDS, interval=0.2)
