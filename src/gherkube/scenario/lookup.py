"""Resolves the kinds and objects that steps name, and keeps track of those that they named."""

import re
from collections.abc import Iterator, Mapping

from gherkube.checks.selectors import Selector
from gherkube.clusters.session import ClusterSession
from gherkube.errors import InputError, MissingRight, suggest
from gherkube.kube.api import Listing, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, NAMESPACES, Kind
from gherkube.kube.objects import Object, is_terminating, name_of, resource_version_of, uid_of
from gherkube.kube.polling import poll
from gherkube.kube.view import Query, View
from gherkube.scenario.bystanders import Bystanders
from gherkube.scenario.step import Steps
from gherkube.scenario.target import Target
from gherkube.scenario.validation import Validator

_NEW_CRD_SECONDS = 10
_REPLAY_SECONDS = 10
_ACCOUNTS = Kind("", "v1", "ServiceAccount", "serviceaccounts", namespaced=True)


class Lookup:
    """Turns one scenario's targets and manifests into queries, addresses and views."""

    def __init__(
        self,
        session: ClusterSession,
        namespace: str,
        steps: Steps,
        cluster: str,
        bystanders: Bystanders | None = None,
    ) -> None:
        self._bystanders = bystanders
        self._cluster = cluster
        self._api = session.api
        self._journal = session.journal
        self._namespace = namespace
        self._steps = steps
        self._written_groups: set[str] = set()
        self._has_new_crds = False
        self._kept_versions: dict[str, Kind] = {}
        self._watched: dict[Query, Listing | None] = {}
        self._have_existed = {Ref(NAMESPACES, None, namespace)}
        self.fragment = ""
        """The text that the running step expects in a rejection."""
        self.validator = Validator(session.schemas, steps)

    @property
    def watched(self) -> Mapping[Query, Listing | None]:
        """What the scenario has named, each with its state when it was first read."""
        return self._watched

    def kind(self, word: str) -> Kind:
        """Resolve a word as kubectl would. A group that the scenario wrote to breaks a tie."""
        if word == "system":
            raise InputError(
                '"system" is not a kind, and this sentence does not apply to a system.'
            )
        kind = self._api.discovery.resolve(word, self._written_groups)
        if message := self._api.discovery.ambiguity(word, kind):
            self._steps.current.warn("ambiguous-kind", message)
        kept = self._kept_versions.get(kind.resource)
        is_served = kept and kept.is_called(word) and kept in self._api.discovery.all_kinds()
        return kept if kept and is_served else kind

    def keep_versions(self) -> None:
        """Go on reading each kind in the version used so far, even if another becomes preferred."""
        for query in self._watched:
            self._kept_versions.setdefault(query.kind.resource, query.kind)

    def query(self, target: Target) -> Query:
        kind = self.kind(target.kind)
        if target.name is not None and (not target.name.strip() or "/" in target.name):
            raise InputError(f'"{target.name}" cannot be the name of a {kind.name}.')
        selector = None if target.selector is None else Selector(target.selector)
        query = Query(kind, self.namespace_for(kind, target.namespace), target.name, selector)
        return self.confine(query, target.namespace)

    def confine(self, query: Query, written_namespace: str | None = None) -> Query:
        """Leave the bystanders out. A step that writes the namespace may mean a system's own."""
        if self._bystanders is None:
            return query
        if written_namespace is None:
            self._bystanders.require_not_of_system(query)
        return self._bystanders.confine(query, with_systems=written_namespace is not None)

    def namespace_for(self, kind: Kind, written: str | None) -> str | None:
        """Return the namespace that a step wrote, or else the scenario's, if the kind has one."""
        if written is not None and not kind.namespaced:
            raise InputError(f"A {kind.name} is in no namespace. Leave out `in namespace`.")
        if written is not None and not written.strip():
            raise InputError("The namespace's name is empty.")
        return (written or self._namespace) if kind.namespaced else None

    def require_namespace(self, word: str, written: str | None) -> None:
        """Wait for a namespace that has not existed yet. Finding nothing in it proves nothing."""
        if name := self.namespace_for(self.kind(word), written):
            why = ", so finding nothing in it proves nothing"
            self._require_existed(Ref(NAMESPACES, None, name), why)

    def require_account(self, user: str | None) -> None:
        """Wait for a ServiceAccount that has not existed yet. The server would take any name."""
        if not (found := re.fullmatch(r"system:serviceaccount:(([^:]+):(.+))", user or "")):
            return
        ref = Ref(_ACCOUNTS, found[2], found[3])
        if found[1] not in self.fragment:
            self._require_existed(ref, f', in namespace "{ref.namespace}"')
        elif ref not in self._have_existed and not self._api.get(ref):
            self._cannot_tell(ref, "it does not now; the step is taken to mean just that name")

    def locate(self, manifest: Object) -> tuple[Ref, Object]:
        """Return a manifest's address, and the manifest with the namespace that it will have."""
        self.validator.written.add_manifest(manifest)
        if self._has_new_crds:
            self._api.discovery.of_object(manifest, grace=_NEW_CRD_SECONDS)
        return self._api.locate(manifest, self._namespace)

    def record_write(self, kind: Kind, manifest: Object) -> None:
        """Prefer this manifest's API group from now on; for a CRD, the group that it defines."""
        is_crd = kind.name == CRD
        group = manifest.get("spec", {}).get("group", "") if is_crd else kind.group
        self._written_groups.add(group)
        self._has_new_crds |= is_crd

    def view(self, query: Query, start: Listing | None = None) -> View:
        """Open a view of the objects as they are now, or as of `start`, and watch them."""
        query = self._bystanders.confine(query) if self._bystanders else query
        view = View(self._journal, query, start)
        self.watch(query, Listing(view.objects, view.resource_version))
        return view

    def watch(self, query: Query, first_read: Listing | None = None) -> None:
        """Watch these objects, and show them if the step fails."""
        self._journal.watch(query.kind, query.namespace)
        if self._bystanders:
            self._bystanders.require_free(query := self._bystanders.confine(query))
        self._watched.setdefault(query, first_read)
        self._steps.current.queries.append(query)
        self._steps.current.query_clusters.append(self._cluster)

    def versions_seen(self, view: View) -> list[Object]:
        """Return each version of the view's objects since the scenario began, oldest first."""
        first_read = self._watched.get(view.query)
        versions = [
            *(first_read.items if first_read else ()),
            *(e.obj for e in view.feed.after(self._journal.start) if view.query.matches(e.obj)),
            *view.objects,
        ]
        distinct = {(uid_of(v), resource_version_of(v)): v for v in versions}
        return sorted(distinct.values(), key=resource_version_of)

    def last_seen(self, view: View) -> list[Object]:
        """Return the objects as they are; if they are gone, the last one of each name."""
        return view.objects or list({name_of(v): v for v in self.versions_seen(view)}.values())

    def warn_of_others(self, target: Target, name: str | None, since: int = 0) -> None:
        """Warn a check of one object's history if its label has selected others, too."""
        if target.name is not None:
            return
        view = self.view(self.query(target))
        versions = [v for v in self.versions_seen(view) if resource_version_of(v) > since]
        live = [obj for obj in [*versions, *view.objects] if not is_terminating(obj)]
        if others := sorted(set(map(name_of, live)) - {name}):
            doubt = (
                f'This checks only "{name}", but the label has also selected {", ".join(others)}.'
            )
            self._steps.current.warn("near-miss", f"{doubt} Name the object.")

    def owners(self, obj: Object) -> Iterator[tuple[Kind, str]]:
        """Yield the kind and uid of each owner of an object, direct or not."""
        return ((ref.kind, uid) for ref, uid in self._api.owners(obj))

    def identity_problems(self, target: Target, view: View) -> list[str]:
        """Say why the target does not name exactly one object that exists or has existed."""
        names = sorted(map(name_of, self.last_seen(view)))
        if len(names) > 1:
            return [f"{target} could be any of {', '.join(names)}"]
        return [] if names else [f"{target} has not existed in this scenario"]

    def _require_existed(self, ref: Ref, why: str) -> None:
        """Raise InputError unless the object exists, has existed in this scenario, or comes."""
        try:
            if ref in self._have_existed or self._api.get(ref) or self._comes_or_went(ref):
                self._have_existed.add(ref)
                return
            names = [name_of(obj) for obj in self._api.list(ref.kind, ref.namespace).items]
        except (ApiError, MissingRight) as error:
            if isinstance(error, ApiError) and error.status != 403:
                raise
            self._cannot_tell(ref, "it may not be read")
            return
        raise InputError(
            f"{ref} has not existed in this scenario{why}."
            + (suggest(ref.name, names) or " Create it first.")
        )

    def _comes_or_went(self, ref: Ref) -> bool:
        query, start = Query.of(ref), self._journal.start
        feed = self._journal.watch(ref.kind, ref.namespace).feed

        def is_seen() -> bool:
            return any(query.matches(entry.obj) for entry in feed.after(start))

        # However short the time-out, a new watch must first replay the scenario.
        poll(lambda: is_seen() or feed.is_steady, _REPLAY_SECONDS)
        if poll(is_seen, self._steps.current.timeout) or self._api.get(ref):
            return True
        if feed.lost_until > start:
            self._cannot_tell(ref, "the watch has a gap")
        return feed.lost_until > start

    def _cannot_tell(self, ref: Ref, cause: str) -> None:
        message = f"Nothing shows that {ref} has existed, since {cause}."
        self._steps.current.warn("existence-unknown", message)
