"""Removes what a scenario made from a namespace that stays, and nothing else."""

import re
from collections.abc import Sequence

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import MANAGER, Ref, run_of
from gherkube.kube.objects import Object, name_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.kube.rights import Right
from gherkube.scenario.bystanders import Bystanders, owners_of
from gherkube.scenario.lookup import Lookup
from gherkube.scenario.namespace import ScenarioNamespace
from gherkube.scenario.step import Steps

_NOT_AN_OPERATOR = (MANAGER, "kubectl", "kube-", "kubelet")
"""How the field managers of scenarios, users and Kubernetes begin."""
_CREATED_BY_KUBECTL = re.compile(
    r"([^\s/]+)/(\S+) (?:created|exposed|serverside-applied)$", re.MULTILINE
)
_MOST_ROUNDS = 5
_MOST_NAMED = 5


class Leftovers:
    """Finds what is a scenario's, though no step created it, and removes it with the rest.

    Other people work in the namespace meanwhile, so being new is not enough.
    """

    def __init__(
        self,
        session: ClusterSession,
        namespace: ScenarioNamespace,
        steps: Steps,
        lookup: Lookup,
        bystanders: Bystanders,
    ) -> None:
        self._session = session
        self._namespace = namespace
        self._steps = steps
        self._lookup = lookup
        self._bystanders = bystanders
        self._has_run_script = False
        self._from_scripts: list[set[str]] = []  # words, among them kinds and names
        self._sets: set[str] = set()
        self._found: list[str] = []  # uids, owners first
        self._tried: set[str] = set()

    def record_script(self, script: str, output: str) -> None:
        """Note the kinds and names of what a script may have created."""
        self._has_run_script = True
        words = set(re.findall(r"[a-z0-9][-a-z0-9.]*", script.lower()))
        if words & {"create", "apply"}:
            self._from_scripts.append(words)
        self._from_scripts += map(set, _CREATED_BY_KUBECTL.findall(output))

    def operators(self) -> set[str]:
        """The field managers of the operators that have written what the steps looked at."""
        journal = self._session.journal
        return {
            manager
            for query in self._lookup.watched
            for entry in journal.watch(query.kind, query.namespace).feed.after(journal.start)
            if query.matches(entry.obj) and not self._bystanders.is_of_system(entry.obj)
            if self._bystanders.lineage(entry.obj).uids & self._bystanders.created or query.name
            for manager in _managers(entry.obj)
            if not manager.startswith(_NOT_AN_OPERATOR)
        }

    def remove(self, created: Sequence[Created], *, with_rest: bool) -> list[str]:
        """Delete these objects, and perhaps the scenario's others. Returns a line for each left."""
        if not with_rest:
            problems = self._survey()[1] if created else []
            return problems + self._delete(list(created), {})
        problems, doomed = [], list(created)
        for _ in range(_MOST_ROUNDS):  # a controller may make something more while its owner goes
            present, spared = self._survey()
            found = (present[uid] for uid in reversed(self._found) if uid in present)
            doomed = [*((self._ref(obj), uid_of(obj)) for obj in found), *doomed]
            is_done = all(uid in self._tried for _, uid in doomed)
            problems += [*spared, *self._delete(doomed, present)]
            if is_done:
                break
        self._warn_of([obj for uid, obj in present.items() if uid not in self._made])
        with self._session.cluster.files.removed.open("a") as file:
            file.writelines(f"{uid}\n" for uid in self._made - present.keys())
        return problems

    @property
    def _made(self) -> set[str]:
        return {*self._bystanders.created, *self._found}

    def _survey(self) -> tuple[dict[str, Object], list[str]]:
        """Find more of the scenario's objects. Returns all there are, and why some must stay."""
        bystanders, operators = self._bystanders, self.operators()
        present = bystanders.take_inventory()
        new = list(filter(self._may_be_own, present.values()))

        def is_own(obj: Object, made: set[str]) -> bool:
            if not owners_of(obj):
                return self._is_named(obj, operators)
            # With another owner as well, it stays, as it would for the garbage collector.
            lineages = (bystanders.lineage(_with_owner(obj, owner)) for owner in owners_of(obj))
            return all(lineage.uids & (made | bystanders.removed) for lineage in lineages)

        while True:
            made = self._made
            self._sets |= {
                name_of(o) for o in new if o["kind"] == "StatefulSet" and uid_of(o) in made
            }
            if not (found := [o for o in new if uid_of(o) not in made and is_own(o, made)]):
                return present, self._spare_owners_of_bystanders(present)
            self._found += map(uid_of, sorted(found, key=lambda o: len(bystanders.lineage(o).uids)))

    def _may_be_own(self, obj: Object) -> bool:
        others = self._bystanders
        return not (others.was_there(obj) or others.is_of_system(obj) or others.is_replacement(obj))

    def _is_named(self, obj: Object, operators: set[str]) -> bool:
        """Whether something ties a new object without owners to the scenario."""
        name, managers, kind = name_of(obj), _managers(obj), self._ref(obj).kind
        if self._namespace.id in name:
            return True
        if any(name in words and any(map(kind.is_called, words)) for words in self._from_scripts):
            return True
        if run_of(obj) == self._session.run_id and MANAGER not in managers:  # a copied label
            return True
        if obj["kind"] == "PersistentVolumeClaim" and any(
            re.fullmatch(rf".+-{re.escape(each)}-\d+", name) for each in self._sets
        ):
            return True
        if managers and not self._has_run_script and all(m.startswith("kubectl") for m in managers):
            return False
        return any(
            query.name or (query.selector and managers & operators)
            for query in self._lookup.watched
            if query.kind.resource == kind.resource and query.matches(obj)
        )

    def _spare_owners_of_bystanders(self, present: dict[str, Object]) -> list[str]:
        """Keep each object whose deletion would take along one that was there before."""
        problems = []
        for obj in filter(self._bystanders.was_there, present.values()):
            spared = self._bystanders.lineage(obj).uids & self._made - self._tried
            self._tried |= spared
            problems += [
                f"{title_of(present[uid])} was not deleted, since it has come to own "
                f"{title_of(obj)}, which was there before. Delete it with "
                "`kubectl delete --cascade=orphan`, and put ${ID} in the scenario's names."
                for uid in spared & present.keys()
            ]
        return problems

    def _delete(self, doomed: list[Created], present: dict[str, Object]) -> list[str]:
        journal, seconds = self._session.journal, self._steps.current.timeout
        rights = self._session.api.rights
        doomed = [(ref, uid) for ref, uid in doomed if uid not in self._tried]
        self._tried.update(uid for _, uid in doomed)
        # Kubernetes keeps some dependents to itself, such as EndpointSlices.
        collected = [
            (ref, uid)
            for ref, uid in doomed
            if uid in present and _goes_with_another(present[uid])
            if not rights.allow(*Right.on(ref.kind, ref.namespace, "delete"))
        ]
        problems = remove(journal, [each for each in doomed if each not in collected], seconds)
        watchable = [
            c for c in collected if rights.allow(*Right.on(c[0].kind, c[0].namespace, "watch"))
        ]
        return problems + await_absence(journal, watchable, seconds)

    def _warn_of(self, others: list[Object]) -> None:
        titles = [
            title_of(obj)
            for obj in others
            if not owners_of(obj) and obj["kind"] not in ("Endpoints", "Lease")
            if self._may_be_own(obj)
        ]
        if titles:
            more = f" and {len(titles) - _MOST_NAMED} more" if titles[_MOST_NAMED:] else ""
            self._steps.current.warn(
                "left-behind",
                f"Clean-up left {', '.join(titles[:_MOST_NAMED])}{more}: new in the namespace, but "
                "maybe somebody else's. To have one removed, name it in a step.",
            )

    def _ref(self, obj: Object) -> Ref:
        return Ref.of(self._session.api.discovery.of_object(obj, grace=0), obj)


def _goes_with_another(obj: Object) -> bool:
    """Endpoints go with their Service, though it is not their owner."""
    return bool(owners_of(obj)) or obj["kind"] == "Endpoints"


def _managers(obj: Object) -> set[str]:
    return {entry.get("manager", "") for entry in obj["metadata"].get("managedFields") or []}


def _with_owner(obj: Object, owner: Object) -> Object:
    return obj | {"metadata": obj["metadata"] | {"ownerReferences": [owner]}}
