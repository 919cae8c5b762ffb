"""What the manager was seen to do when `gherkube init` tried it."""

from dataclasses import dataclass, field

from gherkube.init.samples import Sample


@dataclass(frozen=True)
class Owned:
    """The objects of one kind that a resource came to own."""

    kind: str
    namespace: str | None
    """None for the scenario's own, and for a cluster-scoped kind."""
    count: int


@dataclass
class Response:
    """What the manager did about one resource."""

    kind: str
    name: str
    namespace: str | None
    """None for the scenario's own, and for a cluster-scoped kind."""
    finalizers: list[str] = field(default_factory=list)
    owned: list[Owned] = field(default_factory=list)
    good_condition: str | None = None
    """The type of a condition such as Ready that became True."""
    good_phase: str | None = None
    status_key: str | None = None
    """A field of the status that the manager filled in."""
    conditions: list[str] = field(default_factory=list)
    """Each as in `Ready=False (Unreachable)`."""
    event: str | None = None
    """The reason of an event about it."""
    kept_finalizers: list[str] = field(default_factory=list)
    """Those that the manager did not remove after the deletion."""

    def __bool__(self) -> bool:
        return bool(self.finalizers or self.owned or self.status_key or self.event)


@dataclass
class Tried:
    """A sample that the cluster accepted."""

    sample: Sample
    namespace: str | None
    """Where a copy of it had to be put, for a manager that watches only there."""
    is_shared: bool
    """Whether any of its objects lies outside the scenario's namespace."""
    responses: list[Response]


@dataclass
class Findings:
    """All that one start of the manager showed."""

    watched: list[tuple[str, str | None]] = field(default_factory=list)
    """The kinds that it watches, its own first, each with its one namespace, if any."""
    tried: list[Tried] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Why samples were left out."""
