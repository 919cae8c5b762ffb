"""Checks of the requests that a system sent, or did not send, from the audit log.

A dry run changes nothing, so it never counts. A refused request is no proof that something was
done, but it does disprove that nothing was tried.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, urlsplit

from gherkube.checks.matching import match
from gherkube.checks.seen import values_matching
from gherkube.checks.selectors import Selector
from gherkube.errors import Inconclusive, InputError, suggest
from gherkube.kube.audit import Request
from gherkube.kube.discovery import LEASES, Kind, UnknownKind
from gherkube.kube.objects import Object, name_of
from gherkube.kube.view import Query
from gherkube.masking.values import describe_values
from gherkube.scenario.base import on_systems_cluster
from gherkube.scenario.evidence import Subject
from gherkube.scenario.expect.evidence import EvidenceChecks
from gherkube.scenario.last_action import Moment
from gherkube.scenario.near_misses import NEAR_MISS, NEAR_VERBS, near_request
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.target import AnyOf, Target

WRITES = ("create", "update", "patch", "delete", "deletecollection")
_VERBS = ("get", "list", "watch", *WRITES)
_NAMELESS_VERBS = ("list", "watch", "deletecollection")
_REVIEW_GROUPS = ("authentication.k8s.io", "authorization.k8s.io")
_UNLOGGED = "system:serviceaccount:kube-system:"
_MOST_SHOWN = 6


@dataclass(frozen=True)
class _Mark:
    """The moment from which a system's requests count, and those that it had sent by then."""

    moment: int = 0
    earlier: Collection[tuple[str, str]] = ()


@dataclass(frozen=True)
class _Scope:
    """The objects that a check is about, with their versions so far."""

    query: Query
    versions: Sequence[Object] = ()

    def is_named_by(self, request: Request) -> bool:
        if not self._is_reached_by(request):
            return False
        name = self.query.name
        if name is None or request.name:
            return name in (None, request.name)
        if request.verb == "deletecollection":
            return any(_selects(request, obj) for obj in self.versions)
        metadata = request.body.get("metadata", {}) if isinstance(request.body, dict) else {}
        prefix = metadata.get("generateName")
        return bool(prefix) and any(
            obj["metadata"].get("generateName") == prefix for obj in self.versions
        )

    def may_be_meant_by(self, request: Request) -> bool:
        """As `is_named_by`, and also for a create that was denied before its name was read."""
        is_unread = request.verb == "create" and request.denied and not request.name
        return self.is_named_by(request) or (is_unread and self._is_reached_by(request))

    def is_covered_by(self, request: Request) -> bool:
        """As `is_named_by`, and also for a list that selects the object."""
        is_list = request.verb == "list" and self._is_reached_by(request)
        is_listed = is_list and any(_selects(request, obj) for obj in self.versions)
        return is_listed or self.is_named_by(request)

    def _is_reached_by(self, request: Request) -> bool:
        kind = self.query.kind
        is_in_reach = not kind.namespaced or request.namespace in (None, self.query.namespace)
        return _resource_of(request) == _resource(kind.group, kind.plural) and is_in_reach


class RequestChecks(EvidenceChecks):
    """Requests, from the audit log."""

    def requests(self) -> list[Request]:
        """Return everyone's requests since the scenario began, in order, from the audit log."""
        return self._state.systems.requests()

    def count_requests_from_now(self, system: str) -> None:
        """Make the checks of a system's requests leave out those that it has sent so far."""
        name = self._monitor(system).name
        own = self._state.on(self._monitor(system).cluster)
        logged = [s for s in own.on_each_cluster if s is own or s.systems.has_audit_log]
        earlier = {(r.received, r.uri) for each in logged for r in each.systems.requests(name)}
        self._request_marks[name] = _Mark(self._evidence.now(), earlier)

    @on_systems_cluster
    def expect_request(
        self,
        system: str,
        verb: str,
        about: Target | AnyOf,
        *,
        count: int | None = None,
        body: Any = None,
        status: bool = False,
        refused: bool = False,
    ) -> list[Request]:
        """Wait for an accepted request, or a `refused` one, and return those that match.

        `body` is a partial object, and `status` means the subresource. A `count` is exact, and so
        needs evidence.

        Example:
            scenario.expect_request("demo", "patch", scenario.target("ConfigMap", "web"))
        """
        if count == 0:
            raise InputError('Write `sent no "verb" request`, which also minds refused ones.')
        if body in ({}, []):
            raise InputError("An empty body matches any request, so it would prove nothing.")
        has_verb = self._request_filter(verb, about, status)
        self._expected_verbs.add((system, verb, self._lookup.kind(about.kind).resource, status))
        scope = self._request_scope(about, must_exist=False)
        found: list[Request] = []

        def too_few() -> list[str]:
            current = scope()
            near = [r for r in self._requests_of(system) if current.is_named_by(r)]
            # A token, an eviction or a binding is created below an object, and does not create it.
            near = [r for r in near if r.verb != "create" or "/" not in r.resource]
            fitting = [r for r in near if has_verb(r) and _is_refused(r) == refused]
            fitting = [r for r in fitting if not (r.is_dry_run or (count and self._is_provoked(r)))]
            results = [(r, self._body_problems(r, body, current)) for r in fitting]
            found[:] = [request for request, problems in results if not problems]
            if len(found) >= (count or 1):
                return []
            wanted = f'{count or "a"} {"refused " * refused}"{verb}" request{"s" * bool(count)}'
            nearest = min((problems for _, problems in results if problems), key=len, default=[])
            return [
                f"expected {wanted} for {about}, found {len(found)}.{_listing(near, verb)}",
                *(f"in the nearest body, {problem}" for problem in nearest),
            ]

        def too_many() -> list[str]:
            problems = too_few()
            if len(found) > (count or 1):
                return [f"expected {count}, found {len(found)}.{_listing(found, verb)}"]
            return problems

        def has_one_since(moment: Moment) -> bool:
            too_few()
            return any(datetime.fromisoformat(r.received).timestamp() >= moment.time for r in found)

        if count is None:
            self._waits.poll(too_few)
            self._state.settling.warn_unless_new("request", has_one_since)
        else:
            if self._step.window is None:
                self._waits.poll(too_few)
            subject = self._request_subject(system, scope())
            with self._without_second_reconcile(subject):
                self._expect_never_sent(subject, too_many)
        self._step.notes.extend(map(describe_request, found[:_MOST_SHOWN]))
        if body is not None:
            named = {"kind": scope().query.kind.name, "metadata": {"name": found[0].name or ""}}
            values = describe_values(self._masker, named, values_matching(body, found[0].body))
            self.note(f"in the body, {values}")
        return found

    @on_systems_cluster
    def expect_no_request(
        self, system: str, verb: str | None, about: Target | AnyOf, *, status: bool = False
    ) -> None:
        """Check that the system sent no such request, not even a refused one. Needs evidence.

        A verb of None stands for every write.
        """
        has_verb = self._request_filter(verb, about, status)
        self._lookup.require_namespace(about.kind, about.namespace)
        scope = self._request_scope(about, must_exist=verb not in ("create", "get"))
        sent: list[Request] = []

        def find_problems() -> list[str]:
            current = scope()
            sent[:] = self._requests_of(system)
            return _unwanted(system, filter(current.may_be_meant_by, filter(has_verb, sent)))

        self._expect_never_sent(self._request_subject(system, scope()), find_problems)
        near = list(filter(scope().is_named_by, sent))
        self.note(f'System "{system}" sent no such request for {about}.{_listing(near)}')
        if isinstance(about, Target):
            self._lookup.warn_of_others(about, scope().query.name)
        if verb == "delete":  # which covers deletecollection
            if evictions := [r for r in near if r.resource == "pods/eviction" and not r.is_dry_run]:
                doubt = f'System "{system}" sent no "delete", but {describe_request(evictions[0])}.'
                self.warn(NEAR_MISS, f"{doubt} To rule out both, write `sent no writes`.")
        elif verb in NEAR_VERBS:
            self._warn_of_near_verb(system, verb, scope(), status, sent)

    def expect_no_writes(self, system: str, *, except_for: Sequence[str] = ()) -> None:
        """Check that the system wrote nothing but Leases and these kinds. Needs evidence.

        The scenario must be exclusive. Unless the step names a cluster, this covers each that the
        system runs on or has the kubeconfig of.
        """
        if not self._state.exclusive:
            raise InputError("Other scenarios make the system write too. Tag this one @exclusive.")
        name, states = self._monitor(system).name, [self._state]
        if self._step.cluster is None:
            states = [s for s in self._state.on_each_cluster if name in s.systems.reaching()]
        kinds = LEASES, *(_kind_on_any(states, word) for word in except_for)
        ignored = {_resource(kind.group, kind.plural) for kind in kinds}

        def is_write(request: Request) -> bool:
            is_ignored = request.group in _REVIEW_GROUPS or _resource_of(request) in ignored
            return request.verb in WRITES and not is_ignored

        def find_problems() -> list[str]:
            return [
                problem + each.run.where
                for each in states
                for problem in _unwanted(system, filter(is_write, self._requests_of(system, each)))
            ]

        self._expect_never_sent(self._request_subject(system, None), find_problems)
        count = sum(len(self._requests_of(system, each)) for each in states)
        self.note(f'requests of system "{system}": {count}, and no such write among them')

    @on_systems_cluster
    def expect_deletion_order(self, system: str, first: Target, second: Target) -> None:
        """Wait until the system has deleted both objects, and check that `first` came first."""
        scopes = [(each, self._request_scope(each, must_exist=False)) for each in (first, second)]
        found: list[Request] = []

        def both_deleted() -> list[str]:
            found.clear()
            for target, scope in scopes:
                near = list(filter(scope().is_named_by, self._requests_of(system)))
                done = [r for r in near if _deletes(r) and not (_is_refused(r) or r.is_dry_run)]
                if not done:
                    return [f'System "{system}" has not deleted {target}.{_listing(near)}']
                found.append(done[0])
            return []

        self._waits.poll(both_deleted)
        if found[0].received >= found[1].received:
            self._waits.fail(
                f'System "{system}" did not delete {first} before {second}:',
                [describe_request(request) for request in reversed(found)],
            )
        self._step.notes.extend(map(describe_request, found))

    @cached_property
    def _request_marks(self) -> dict[str, _Mark]:
        return {}

    @cached_property
    def _expected_verbs(self) -> set[tuple[str, str, str, bool]]:
        """The system, verb, resource and `status` of each request that a step has expected."""
        return set()

    def _warn_of_near_verb(
        self, system: str, verb: str, scope: _Scope, status: bool, sent: list[Request]
    ) -> None:
        other = NEAR_VERBS[verb]
        if (system, other, scope.query.kind.resource, status) in self._expected_verbs:
            return
        alike = [r for r in sent if (r.verb, r.resource.endswith("/status")) == (other, status)]
        if near := [r for r in alike if scope.is_covered_by(r) and not r.is_dry_run]:
            self.warn(NEAR_MISS, near_request(system, verb, describe_request(near[0])))

    def _requests_of(self, system: str, on: ScenarioState | None = None) -> list[Request]:
        systems = (on or self._state).systems
        monitor, earlier = self._monitor(system), self._request_marks.get(system, _Mark()).earlier
        if not monitor.accounts:
            raise Inconclusive(f'System "{system}" runs no workload, so no request is its own.')
        if any(account.startswith(_UNLOGGED) for account in monitor.accounts):
            raise Inconclusive(
                f'No verdict: system "{system}" runs in kube-system, and the audit log leaves out '
                "the requests of that namespace's accounts. Install it in another namespace."
            )
        if systems.require_accounts(system) - monitor.accounts:
            for other in systems:
                if other is not monitor and other.cluster == monitor.cluster and other.accounts:
                    doubt = f'System "{other.name}" may use the same kubeconfig as "{system}", '
                    self.warn("other-system", f"{doubt}so their requests cannot be told apart.")
        requests = systems.requests(system)
        return [r for r in requests if (r.received, r.uri) not in earlier]

    def _request_filter(
        self, verb: str | None, about: Target | AnyOf, status: bool
    ) -> Callable[[Request], bool]:
        if status and not (kind := self._lookup.kind(about.kind)).has_status:
            raise InputError(f"A {kind.name} has no status subresource. Leave out `the status of`.")
        return _verb_test(verb, about, status)

    def _request_scope(self, about: Target | AnyOf, *, must_exist: bool) -> Callable[[], _Scope]:
        """Return a function that gives the scope, since the object may yet come or change."""
        if isinstance(about, AnyOf):
            kind = self._lookup.kind(about.kind)
            scope = _Scope(Query(kind, self._lookup.namespace_for(kind, about.namespace)))
            return lambda: scope
        view = self._lookup.view(query := self._lookup.query(about))

        if must_exist or query.name is None:
            self._waits.eventually([view], lambda: self._lookup.identity_problems(about, view))
        name = query.name or name_of(self._lookup.last_seen(view)[0])
        named = Query(query.kind, query.namespace, name)
        return lambda: _Scope(
            named, [v for v in self._lookup.versions_seen(view) if named.matches(v)]
        )

    def _request_subject(self, system: str, scope: _Scope | None) -> Subject:
        obj = scope.versions[-1] if scope and scope.versions else None
        since = self._request_marks.get(system, _Mark()).moment
        return self._subject(obj, since=since, system=system)

    def _without_second_reconcile(self, subject: Subject) -> AbstractContextManager[None]:
        """Give a reconcile the settling time to end, since provoking another would add requests."""
        evidence = self._evidence.best_for(subject)
        if self._step.window is None and evidence and evidence.repeat:
            return self.during(self._state.run.config.settling_time)
        return nullcontext()

    def _is_provoked(self, request: Request) -> bool:
        """Whether it was sent during a reconcile that an earlier check provoked for itself."""
        received = datetime.fromisoformat(request.received).timestamp()
        return any(start <= received <= end for start, end in self._second_reconciles)

    def _expect_never_sent(self, subject: Subject, find_problems: Callable[[], list[str]]) -> None:
        with self._with_evidence(subject):
            if problems := find_problems():
                self._waits.fail("The audit log says otherwise:", problems)
            if self._step.window is not None:
                self._waits.poll(find_problems)
            self._state.systems.raise_on_crash()

    def _body_problems(self, request: Request, expected: Any, scope: _Scope) -> list[str]:
        if expected is None:
            return []
        if request.body is None:
            return ["nothing can match: the audit log holds no body of a read, or for a Secret"]
        show = self._masker.formatter_for({"kind": scope.query.kind.name, "metadata": {}})
        return [mismatch.render(show) for mismatch in match(expected, request.body)]


def describe_request(request: Request) -> str:
    notes = [f"HTTP {request.status}", *["dry run"] * request.is_dry_run]
    path = request.uri if request.verb == "deletecollection" else urlsplit(request.uri).path
    name = f" {request.name}" if request.verb == "create" and request.name else ""
    return f"{request.received[11:23]} {request.verb} {path}{name} ({', '.join(notes)})"


def _kind_on_any(states: Sequence[ScenarioState], word: str) -> Kind:
    for state in states[:-1]:
        with suppress(UnknownKind):
            return state.lookup.kind(word)
    return states[-1].lookup.kind(word)


def _verb_test(verb: str | None, about: Target | AnyOf, status: bool) -> Callable[[Request], bool]:
    if verb is not None and verb not in _VERBS:
        advice = suggest(verb.lower(), _VERBS) or f" The verbs are {', '.join(_VERBS)}."
        raise InputError(f'No request has the verb "{verb}".{advice}')
    if verb in _NAMELESS_VERBS and isinstance(about, Target):
        raise InputError(f'A "{verb}" request names no object. Write `for any {about.kind}`.')
    if status and verb not in (None, "get", "update", "patch"):
        raise InputError(f'A status takes no "{verb}" request; only get, update and patch.')

    def test(request: Request) -> bool:
        is_status = request.resource.endswith("/status")
        if verb is None:
            return request.verb in WRITES and (is_status or not status)
        has_verb = _deletes(request) if verb == "delete" else request.verb == verb
        # The audit log records a server-side apply as a patch, also when it creates the object.
        has_verb |= (verb, request.verb, request.status) == ("create", "patch", 201)
        return has_verb and is_status == status

    return test


def _resource_of(request: Request) -> tuple[str, str]:
    return _resource(request.group, request.resource.partition("/")[0])


def _resource(group: str, plural: str) -> tuple[str, str]:
    """The server offers the same Events in two API groups."""
    return "" if group == "events.k8s.io" else group, plural


def _deletes(request: Request) -> bool:
    return request.verb in ("delete", "deletecollection")


def _is_refused(request: Request) -> bool:
    return request.status >= 400 and (request.verb, request.status) != ("get", 404)


def _selects(request: Request, obj: Object) -> bool:
    query = parse_qs(urlsplit(request.uri).query)
    terms = [term for text in query.get("fieldSelector", ()) for term in text.split(",")]
    names = {t.rpartition("=")[2] for t in terms if t.startswith("metadata.name=")}
    return names <= {name_of(obj)} and all(
        Selector(text).matches(obj) for text in query.get("labelSelector", ())
    )


def _unwanted(system: str, requests: Iterable[Request]) -> list[str]:
    return [f'System "{system}" sent {describe_request(r)}' for r in requests if not r.is_dry_run]


def _listing(requests: list[Request], verb: str = "delete") -> str:
    shown = [r for r in requests if r.verb in (verb, *WRITES)][-_MOST_SHOWN:]
    return "\n  ".join([" It sent:", *map(describe_request, shown)]) if shown else ""
