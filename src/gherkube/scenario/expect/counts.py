"""Checks how many objects there are, or that there is none."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from gherkube.checks.selectors import Selector
from gherkube.errors import MissingRight
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.scenario.expect.state import StateChecks, counted
from gherkube.scenario.near_misses import NEAR_MISS, lower_case_name, require_possible_name
from gherkube.scenario.settling import StateCheck
from gherkube.scenario.target import Target


class CountChecks(StateChecks):
    """Counts and absence."""

    def expect_absent(self, target: Target, *, now: bool = False) -> None:
        """Wait until the target is gone, not just terminating. With `now`, fail if it is not."""
        self._lookup.require_namespace(target.kind, target.namespace)
        query = self._lookup.query(target)
        require_possible_name(query.kind, query.name or "")
        view = self._lookup.view(query)
        if now and view.objects:
            self._waits.throughout([view], lambda: list(map(_presence, view.objects)))
        self._state.settling.expect([StateCheck(view, lambda state: list(map(_presence, state)))])
        self.note(self._absence(view))
        if meant := lower_case_name(query.kind, query.name or ""):
            with suppress(ApiError, MissingRight):  # a warning is not worth a verdict
                if obj := self._api.get(Ref(query.kind, query.namespace, meant)):
                    self.warn(NEAR_MISS, f"{_presence(obj)}. Write its name in lower case.")
        if obj := self._unlabelled(view):
            doubt = f"{title_of(obj)} is still there, and has only lost the label."
            self.warn(NEAR_MISS, f"{doubt} If that is meant, write `there are 0 … labelled`.")
        if target.namespace is None and (ref := self._namesake_in_a_system(query)):
            doubt = f'{ref} is a part of a system, in namespace "{ref.namespace}".'
            self.warn(NEAR_MISS, f"{doubt} Say which one is meant, with `in namespace`.")

    def expect_count(
        self,
        count: int,
        kind: str,
        *,
        selector: str | None = None,
        namespace: str | None = None,
        owner: Target | None = None,
    ) -> None:
        """Wait until there are exactly so many objects, not counting terminating ones."""
        if count == 0:
            self._lookup.require_namespace(kind, namespace)
        owning = self._owner(owner, may_be_gone=count == 0) if owner else None
        view, owned = self._owned_objects(kind, selector, namespace, owning)
        names = ""

        def problems_in(state: list[Object]) -> list[str]:
            nonlocal names
            found = counted(view, owned(state))
            names = f": {', '.join(sorted(map(name_of, found)))}" if found else ""
            wrong = f"expected {count} {view.query.kind.plural}, found {len(found)}{names}"
            return [] if len(found) == count else [wrong]

        self._state.settling.expect([StateCheck(view, problems_in)])
        self.note(
            f"{count} {view.query.kind.name if count == 1 else view.query.kind.plural}{names}"
        )
        held = [
            obj
            for obj in owned(view.objects)
            if is_terminating(obj) and obj["metadata"].get("finalizers")
        ]
        if held and not count:
            advice = "To wait until it is gone, write `does not exist`."
            self.warn(
                "terminating-not-counted", f"{_presence(held[0])}, and is not counted. {advice}"
            )
        if owner and not count:
            with suppress(ApiError, MissingRight):
                self._warn_of_indirectly_owned(counted(view), owner)

    def name_of_only(
        self,
        kind: str,
        *,
        prefix: str | None = None,
        namespace: str | None = None,
        owner: Target | None = None,
    ) -> str:
        """Wait until there is just one such object, and return its name.

        `prefix` is its `generateName`.
        """
        view, owned = self._owned_objects(kind, None, namespace, self.get(owner) if owner else None)

        def names() -> list[str]:
            found = [
                o
                for o in counted(view, owned(view.objects))
                if prefix in (None, o["metadata"].get("generateName"))
            ]
            return sorted(map(name_of, found))

        def find_problems() -> list[str]:
            found = names()
            wrong = f"expected one such {view.query.kind.name}, found {', '.join(found) or 'none'}"
            return [] if len(found) == 1 else [wrong]

        self._waits.eventually([view], find_problems)
        return names()[0]

    def _unlabelled(self, view: View) -> Object | None:
        """Return an object that a selection has had, and that was not deleted."""
        selected: set[str] = set()
        left: dict[str, Object] = {}
        for entry in view.feed.after(self._session.journal.start) if view.query.selector else ():
            left.pop(uid := uid_of(entry.obj), None)
            if view.query.matches(entry.obj):
                selected.add(uid)
            elif uid in selected and entry.type != "DELETED" and not is_terminating(entry.obj):
                left[uid] = entry.obj
        return next(iter(left.values()), None)

    def _namesake_in_a_system(self, query: Query) -> Ref | None:
        for obj in self._state.systems.objects if query.name and query.namespace else ():
            is_same = (obj["kind"], name_of(obj)) == (query.kind.name, query.name)
            if is_same and namespace_of(obj) not in (None, query.namespace):
                return Ref(query.kind, namespace_of(obj), name_of(obj))
        return None

    def _owner(self, owner: Target, *, may_be_gone: bool) -> Object:
        if may_be_gone:
            view = self._lookup.view(self._lookup.query(owner))
            if not view.objects and len(gone := self._lookup.last_seen(view)) == 1:
                return gone[0]
        return self.get(owner)

    def _owned_objects(
        self, word: str, selector: str | None, namespace: str | None, owning: Object | None
    ) -> tuple[View, Callable[[list[Object]], list[Object]]]:
        """Open a view, with a function that picks those of its objects that have the owner."""
        kind = self._lookup.kind(word)
        written = namespace or (namespace_of(owning) if owning else None)
        if owning and kind.namespaced and namespace is None:
            namespace = namespace_of(owning)
        labels = None if selector is None else Selector(selector)
        namespace = self._lookup.namespace_for(kind, namespace)
        view = self._lookup.view(
            self._lookup.confine(Query(kind, namespace, None, labels), written)
        )
        return view, lambda state: [
            obj for obj in state if not owning or uid_of(owning) in _owner_uids(obj)
        ]

    def _warn_of_indirectly_owned(self, objects: list[Object], owner: Target) -> None:
        """Follow the owners of one object for each set of them, unless they are `owner`'s kind."""
        kind = self._lookup.kind(owner.kind).name
        by_owners = {
            tuple(_owner_uids(obj)): obj
            for obj in objects
            if any(each["kind"] != kind for each in obj["metadata"].get("ownerReferences") or [])
        }
        if not by_owners:
            return
        uids = set(map(uid_of, self._lookup.view(self._lookup.query(owner)).objects))
        for obj in by_owners.values():
            if any(uid in uids for _, uid in self._lookup.owners(obj)):
                found = f"{owner} owns {title_of(obj)} indirectly, and only direct owners count."
                self.warn(NEAR_MISS, f'{found} Count them with `labelled "selector"` instead.')
                return


def _owner_uids(obj: Object) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences") or []]


def _presence(obj: Object) -> str:
    if not is_terminating(obj):
        return f"{title_of(obj)} exists"
    finalizers = ", ".join(obj["metadata"].get("finalizers") or [])
    return f"{title_of(obj)} is terminating" + (f", held by {finalizers}" if finalizers else "")
