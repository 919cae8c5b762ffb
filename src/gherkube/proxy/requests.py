"""Reads what a request asks of the API server, from its URL and a JSON or protobuf body."""

import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from gherkube.kube.objects import Object
from gherkube.systems.runtime.scaling import LOCK_ANNOTATION

WRITE_VERBS = ("create", "update", "patch", "delete")

_PATH = re.compile(
    r"(?P<collection>/(?:api|apis/(?P<group>[^/]+))/[^/]+"
    r"(?:/namespaces/(?P<namespace>[^/]+)(?!/(?:status|finalize)$))?/(?P<plural>[^/]+))"
    r"(?:/(?P<name>[^/]+)(?:/(?P<subresource>.+))?)?"
)
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_BOOKKEEPING = re.compile(
    r"events(\.events\.k8s\.io)?|leases\.coordination\.k8s\.io|\w*kopfpeerings\..*"
    r"|.*\.(authentication|authorization)\.k8s\.io(?<!rbac\.authorization\.k8s\.io)"
)
_PROTOBUF = b"k8s\0"
_METADATA_FIELDS = {1: "name", 2: "generateName", 6: "resourceVersion"}


@dataclass(frozen=True)
class ApiRequest:
    """A request, in the words of RBAC and the audit log."""

    verb: str
    resource: str = ""
    """As `Kind.resource`. Empty for discovery and other URLs."""
    namespace: str | None = None
    name: str | None = None
    """None for a collection, and for an object whose name the server generates."""
    subresource: str = ""
    collection: str = ""
    """The URL path of the object's collection."""
    is_write: bool = False
    """Whether it may change an object that matters: no dry run, Event, Lease or review."""

    @property
    def is_bookkeeping(self) -> bool:
        return bool(_BOOKKEEPING.fullmatch(self.resource))

    @property
    def is_to_status(self) -> bool:
        return self.subresource == "status"


def query_of(target: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(target).query))


def read_request(method: str, target: str, body: bytes) -> ApiRequest:
    if not (url := _PATH.fullmatch(urlsplit(target).path.rstrip("/"))):
        return ApiRequest(method.lower())
    query, name, subresource = query_of(target), url["name"], url["subresource"] or ""
    resource = ".".join(filter(None, [url["plural"], url["group"]]))
    if method in _VERBS:
        verb = "deletecollection" if method == "DELETE" and not name else _VERBS[method]
    elif query.get("watch", "").lower() in ("true", "1"):
        verb = "watch"
    else:
        verb = "get" if name else "list"
    is_write = (
        verb in WRITE_VERBS
        and subresource in ("", "status", "scale")
        and not ("dryRun" in query or (verb == "delete" and b"dryRun" in body))
        and not (_BOOKKEEPING.fullmatch(resource) or LOCK_ANNOTATION.encode() in body)
    )
    name = unquote(name) if name else metadata_of(body).get("name") or None
    return ApiRequest(
        verb, resource, url["namespace"], name, subresource, url["collection"], is_write
    )


def metadata_of(body: bytes) -> Object:
    """Return at least the name and resourceVersion of the object in a body, if it has them."""
    try:
        if not body.startswith(_PROTOBUF):
            return dict(json.loads(body)["metadata"])
        # An envelope has the object as field 2, and every kind has its metadata as field 1.
        metadata = _fields(_fields(_fields(body[len(_PROTOBUF) :])[2])[1])
        return {key: metadata[n].decode() for n, key in _METADATA_FIELDS.items() if n in metadata}
    except (ValueError, LookupError, TypeError):
        return {}


def _fields(message: bytes) -> dict[int, bytes]:
    """Return a protobuf message's strings and messages by number. That takes no schema."""
    fields, at = {}, 0

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = message[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while at < len(message):
        number, wire_type = divmod(varint(), 8)
        value = varint()
        if wire_type == 2:
            fields[number], at = message[at : at + value], at + value
        elif wire_type != 0:
            raise ValueError("Kubernetes' objects have no fixed-width field at this depth")
    return fields
