"""A part of each kind's schema, with values to draw objects from. It reads no OpenAPI."""

import base64
from dataclasses import dataclass


@dataclass(frozen=True)
class Scalar:
    type: str
    values: tuple
    omits_zero: bool = False
    """The API server drops a 0, false or "" here."""
    is_counter: bool = False


@dataclass(frozen=True)
class Struct:
    fields: dict
    required: tuple = ()


@dataclass(frozen=True)
class Map:
    of: Scalar
    keys: tuple


@dataclass(frozen=True)
class List:
    of: Scalar | Struct
    key: str | None = None
    """The field that tells its maps apart."""


@dataclass(frozen=True)
class Open:
    """A map that may hold anything. `like` only serves to draw values and paths."""

    like: Struct


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def string(*values, **options):
    return Scalar("string", values, **options)


def integer(*values, **options):
    return Scalar("integer", values, **options)


def named(names, **fields):
    return List(Struct({"name": string(*names), **fields}, ("name",)), "name")


def containers(*names):
    port = Struct({"containerPort": integer(80, 8080, 9090)}, ("containerPort",))
    quantities = Scalar("quantity", ("500m", "1", "2", "1500m"))
    fields = {
        "name": string(*names),
        "image": string("example.com/a", "example.com/b", "example.com/c"),
        "args": List(string("-v", "8080", "true", "run")),
        "stdin": Scalar("boolean", (True, False), omits_zero=True),
        "workingDir": string("", "/srv", "/tmp", omits_zero=True),
        "ports": List(port, "containerPort"),
        "env": named(("A", "B", "C"), value=string("1", "fast", "", omits_zero=True)),
        "resources": Struct({"limits": Map(quantities, ("cpu", "memory"))}),
        "securityContext": Struct({"runAsNonRoot": BOOLEAN, "runAsUser": integer(1000, 2000)}),
    }
    return List(Struct(fields, ("name", "image")), "name")


BOOLEAN = Scalar("boolean", (True, False))
TEXT = string("fast", "slow", "8080", "true", "0", "1000m", "1")
COUNTER = integer(0, 1, 2, omits_zero=True, is_counter=True)
PASSWORDS = ("changeme1", "hunter2", "open sesame", "changeme")  # the last is also valid base64
METADATA = Struct(
    {
        "labels": Map(TEXT, ("tier", "mode", "example.com/team")),
        "annotations": Map(TEXT, ("note", "owner", "example.com/on-call")),
    }
)
POD = Struct(
    {
        "containers": containers("app", "proxy", "cache"),
        "initContainers": containers("migrate", "backup", "warm"),
        "hostIPC": Scalar("boolean", (True, False), omits_zero=True),
    },
    ("containers",),
)
DEPLOYMENT_SPEC = {
    "replicas": integer(0, 0, 0, 1),
    "paused": Scalar("boolean", (False, False, True), omits_zero=True),
    "minReadySeconds": integer(0, 5, 10, omits_zero=True),
    "revisionHistoryLimit": integer(0, 3, 5),
    "template": Struct({"spec": POD}, ("spec",)),
}
CONDITION = Struct(
    {
        "type": string("Available", "Progressing", "ReplicaFailure"),
        "status": string("True", "False"),
    }
)
DEPLOYMENT_STATUS = {
    **dict.fromkeys(("replicas", "readyReplicas", "unavailableReplicas"), COUNTER),
    "conditions": List(CONDITION, "type"),
}
EXTRA = {"level": integer(0, 1, 7), "word": TEXT, "deep": Struct({"flag": BOOLEAN, "word": TEXT})}
GADGET_SPEC = {
    "size": integer(0, 1, 3, 8080),
    "ratio": Scalar("number", (0.5, 1, 2.5)),
    "enabled": BOOLEAN,
    "mode": TEXT,
    "tags": List(string("red", "green", "blue", "1")),
    "steps": named(("build", "test", "ship"), weight=integer(0, 1, 2), optional=BOOLEAN),
    "limits": Map(integer(0, 1, 10), ("users", "jobs", "example.com/disks")),
    "backup": Struct({"schedule": string("daily", "weekly"), "keep": integer(0, 1, 7)}),
    "extra": Open(Struct(EXTRA)),
}
KEYS = ("port", "mode", "tls.crt")
SCHEMAS = {
    "ConfigMap": Struct({"metadata": METADATA, "data": Map(TEXT, KEYS)}, ("data",)),
    "Secret": Struct(
        {"metadata": METADATA, "data": Map(Scalar("bytes", tuple(map(encoded, PASSWORDS))), KEYS)},
        ("data",),
    ),
    "Deployment": Struct(
        {
            "metadata": METADATA,
            "spec": Struct(DEPLOYMENT_SPEC, ("replicas", "template")),
            "status": Struct(DEPLOYMENT_STATUS),
        },
        ("spec",),
    ),
    "Gadget": Struct({"metadata": METADATA, "spec": Struct(GADGET_SPEC)}, ("spec",)),
}
GROUP = "generated.example.com"
API_VERSIONS = {
    "ConfigMap": "v1",
    "Secret": "v1",
    "Deployment": "apps/v1",
    "Gadget": f"{GROUP}/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
}


def manifest(kind, name, **fields):
    metadata = {**fields.pop("metadata", {}), "name": name}
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata, **fields}


def draw_object(random, kind, name, *, fullness=0.7):
    """A valid manifest. `fullness` is the chance of each optional field."""
    fields = draw(random, SCHEMAS[kind], fullness)
    fields.pop("status", None)
    if kind == "Deployment":
        spec = fields["spec"]
        spec["selector"] = {"matchLabels": {"app": name}}
        spec["template"]["metadata"] = {"labels": {"app": name}}
        if spec.get("paused") or spec.get("minReadySeconds"):
            spec["replicas"] = 0  # so that its status comes to rest at once
    return manifest(kind, name, **fields)


def draw(random, schema, fullness=0.7):
    def some(values):
        return random.sample(values, random.randint(2 if fullness > 0.9 else 1, len(values)))

    match schema:
        case Scalar():
            return random.choice(schema.values)
        case Open():
            return draw(random, schema.like, fullness)
        case Map():
            return {key: draw(random, schema.of) for key in some(schema.keys)}
        case List(key=None):
            return some(schema.of.values)
        case List():
            keys = some(schema.of.fields[schema.key].values)
            return [draw(random, schema.of, fullness) | {schema.key: key} for key in keys]
    return {
        name: draw(random, field, fullness)
        for name, field in schema.fields.items()
        if name in schema.required or random.random() < fullness
    }


def gadget_definition():
    condition = {"type": string(), "status": string(), "observedGeneration": integer()}
    status = {
        "phase": string(),
        "observedGeneration": integer(),
        "conditions": List(Struct(condition)),
    }
    schema = _open_api(Struct({"spec": Struct(GADGET_SPEC), "status": Struct(status)}))
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": "Gadget", "plural": "gadgets"},
        "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
    }
    return manifest("CustomResourceDefinition", f"gadgets.{GROUP}", spec=spec)


def _open_api(schema):
    match schema:
        case Scalar():
            return {"type": schema.type}
        case Open():
            return {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        case Map():
            return {"type": "object", "additionalProperties": _open_api(schema.of)}
        case List():
            return {"type": "array", "items": _open_api(schema.of)}
    return {"type": "object", "properties": {k: _open_api(v) for k, v in schema.fields.items()}}
