"""A small controller runtime on the standard library.

An operator is a list of components, each a class that a seeded fault can subclass:

    class Widgets(Controller):
        kind = Kind("example.com/v1", "Widget")

        def reconcile(self, obj: Object) -> float | None:
            self.watch(CONFIG_MAP, self.owners)
            self.client.apply(render(obj), manager="widgets")
            return None

    main("widgets", [Widgets])
"""

from operators.runtime.client import ApiError, Client, UnknownKind
from operators.runtime.conditions import find_condition, remove_condition, set_condition
from operators.runtime.controller import Controller
from operators.runtime.informer import Change, Informer, NotSynced
from operators.runtime.main import fault, main
from operators.runtime.manager import Component, Manager
from operators.runtime.objects import (
    Key,
    Kind,
    Object,
    annotations,
    controller_of,
    dig,
    is_terminating,
    labels,
    now,
    owner_reference,
    selects,
)
from operators.runtime.servers import Denied, Response, serve, serve_webhooks

__all__ = [
    "ApiError",
    "Change",
    "Client",
    "Component",
    "Controller",
    "Denied",
    "Informer",
    "Key",
    "Kind",
    "Manager",
    "NotSynced",
    "Object",
    "Response",
    "UnknownKind",
    "annotations",
    "controller_of",
    "dig",
    "fault",
    "find_condition",
    "is_terminating",
    "labels",
    "main",
    "now",
    "owner_reference",
    "remove_condition",
    "selects",
    "serve",
    "serve_webhooks",
    "set_condition",
]
