"""Objects that a scenario has met, whether or not they still exist."""

from __future__ import annotations

from gherkube.kube.objects import Object, resource_version_of, uid_of
from gherkube.kube.view import View
from gherkube.scenario.context import Context


def versions_seen(context: Context, view: View) -> list[Object]:
    """Each version of the view's objects since the scenario began, oldest first."""
    first_look = context.looked_at.get(view.query)
    versions = [
        *(first_look.items if first_look else ()),
        *(e.obj for e in view.feed.after(context.journal.start) if view.query.matches(e.obj)),
        *view.objects,
    ]
    return sorted(
        {(uid_of(v), resource_version_of(v)): v for v in versions}.values(), key=resource_version_of
    )


def last_seen(context: Context, view: View) -> list[Object]:
    """The objects as they are; if they are gone, the last bearer of each name."""
    by_name = {obj["metadata"]["name"]: obj for obj in versions_seen(context, view)}
    return view.objects or list(by_name.values())
