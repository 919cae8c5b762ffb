"""What `gherkube.yaml` may contain. Docstrings become descriptions in the JSON Schema."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic_core.core_schema import literal_schema

from gherkube.config.descriptions import describe_fields
from gherkube.config.durations import parse_duration
from gherkube.config.providers import provider_names

DEFAULT_CLUSTER = "default"
"""What steps call the cluster under `cluster:`."""
MOST_PARALLEL, MOST_CLUSTERS = 64, 16

Provider = Annotated[str, pydantic.GetPydanticSchema(lambda *_: literal_schema(provider_names()))]


def _beside_config(path: Path, info: pydantic.ValidationInfo) -> Path:
    directory: Path = (info.context or {}).get("directory", Path.cwd())
    return directory / path.expanduser()


def _as_text(value: object) -> object:
    """Arguments and environment values are text, however YAML typed them."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int) else value


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Duration = Annotated[
    float, BeforeValidator(parse_duration), WithJsonSchema({"type": ["string", "number"]})
]
Text = Annotated[
    str, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "integer", "boolean"]})
]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("give some text, not only spaces")
    return text


def namespace_name(name: str) -> str:
    """Return a namespace's name, or raise ValueError if none can have it."""
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise ValueError(f'"{name}" is no namespace name: use up to 63 of a-z, 0-9 and inner "-"')
    return name


Words = Annotated[str, Field(min_length=1), AfterValidator(_not_blank)]
Command = Annotated[list[Text], Field(min_length=1)]


class Settings(BaseModel):
    """A section of the config: frozen, with camelCase keys and no unknown ones."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        alias_generator=to_camel,
        json_schema_extra=describe_fields,
        defer_build=True,
    )

    def _require_one_of(self, *names: str) -> Self:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise ValueError(f"give exactly one of {', '.join(map(to_camel, names))}")
        return self


class KindSettings(Settings):
    """How a kind cluster is made."""

    image: str | None = None
    """The node image."""
    config: ConfigPath | None = None
    """A kind config file."""


class ClusterSettings(Settings):
    """Which cluster a run uses."""

    provider: Provider = "local"
    kubernetes: Annotated[str, Field(pattern=r"^v?1\.\d+(\.\d+)?$")] = "1.34"
    """The Kubernetes minor version, in quotes."""
    binaries: ConfigPath | None = None
    """A directory with etcd, kube-apiserver and other programs, used instead of fetching them."""
    channel: str = "conda-forge"
    """The conda channel that programs are fetched from: a name, or the URL of a mirror."""
    allow_unsandboxed_pods: bool = False
    """Run a pod with volumes as a plain host process where the machine allows no sandbox."""
    kind: KindSettings = Field(default_factory=KindSettings)
    kubeconfig: ConfigPath | None = None
    """For `existing`: the kubeconfig file."""
    context: str | None = None
    """For `existing`: the context in it."""


class NamespaceSettings(Settings):
    """How each scenario's namespace is made, or which one they all use."""

    name: Annotated[str, AfterValidator(namespace_name)] | None = None
    """An existing namespace in which all scenarios run, in turn."""
    labels: dict[str, Text] = {}
    """Labels for each scenario's namespace."""


class ObjectFilter(Settings):
    """Picks objects among a system's manifests."""

    kind: str | None = None
    name: str | None = None
    namespace: str | None = None

    @pydantic.model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.kind or self.name):
            raise ValueError("give a kind, a name or both")
        return self


class Patch(ObjectFilter):
    """A change to the manifests of a `kind`, `name` or both: a merge or JSON patch in `with`."""

    with_: dict[str, Any] | list[dict[str, Any]] = Field(alias="with")
    """A map is a merge patch, a list a JSON patch."""
    form: str | None = None
    """In a fault: change this one of the system's `forms`, instead of what is installed."""


class HelmSource(Settings):
    """A Helm chart to render."""

    chart: str
    """A chart's directory, archive or reference; with `repo`, its name there."""
    repo: str | None = None
    """The URL of a chart repository."""
    version: str | None = None
    """The version to pull, or a range of versions, in quotes. By default, the latest."""
    release: str | None = None
    namespace: str = "default"
    values_files: list[str] = []
    """Files or URLs with values. A later one overrides an earlier one, and `values` all."""
    values: dict[str, Any] = {}


class InstallSource(Settings):
    """One source of a system's manifests."""

    manifests: str | None = None
    """A file, directory, glob or URL."""
    kustomize: str | None = None
    """A directory with a kustomization."""
    helm: HelmSource | None = None
    namespace: str | None = None
    """For `manifests` and `kustomize`: the namespace of objects that name none. It is created."""
    args: list[Text] = []
    """For `kustomize`: flags of `kustomize build`."""
    skip: list[ObjectFilter] = []
    """Objects to leave out."""
    patch: list[Patch] = []
    """Changes to make before installing."""

    @pydantic.model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.helm and self.namespace:
            raise ValueError("a chart's namespace belongs under helm, beside chart")
        if self.args and self.kustomize is None:
            raise ValueError("only kustomize takes args")
        return self._require_one_of("manifests", "kustomize", "helm")


class Build(Settings):
    """How to build an image for kind."""

    command: Command | None = None
    """A command that leaves the image, named by $IMAGE, in the container engine."""
    context: ConfigPath | None = None
    """A directory for the container engine to build."""
    file: ConfigPath | None = None
    """The Dockerfile, if it is not the one in `context`."""

    @pydantic.model_validator(mode="after")
    def _has_one_way(self) -> Self:
        return self._require_one_of("command", "context")


def _directory_as_build(value: object) -> object:
    return {"context": value} if isinstance(value, str) else value


Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class WithoutSandbox(Settings):
    """How a process finds its volumes and ports where the machine allows no sandbox."""

    volumes: dict[Annotated[str, Field(pattern=r"^/.")], Variable] = {}
    """For each mount path, the variable that tells the process where those files are."""
    ports: dict[Annotated[int, Field(ge=1, le=65535)], Variable] = {}
    """For each port of the pod, the variable that gives a free one to listen on instead."""
    args: list[Text] = []
    """Added after the image's `args`. `$(NAME)` is a variable's value."""
    env: dict[str, Text] = {}
    """Added after the image's `env`."""

    @pydantic.model_validator(mode="after")
    def _variables_differ(self) -> Self:
        names = [*self.volumes.values(), *self.ports.values()]
        if len(set(names)) < len(names):
            raise ValueError("give each volume and port a variable of its own")
        return self


class Image(Settings):
    """How to run or build one image repository."""

    prepare: Command | None = None
    """local: runs once a run, with the user's environment, before `command` is needed."""
    command: Command | None = None
    """local: replaces the container's command; the container's args follow."""
    args: list[Text] = []
    """local: added to the container's args."""
    env: dict[str, Text] = {}
    """local: added to the container's environment."""
    network: Literal["auto", "private", "host"] = "auto"
    """local: `auto` gives a pod that declares ports or network probes a network of its own."""
    visible: list[str] = []
    """local: paths under /tmp, /var/tmp, /run or /dev/shm that the sandbox shows, read-only."""
    without_sandbox: WithoutSandbox | None = None
    """local: how the process finds its volumes and ports where the machine allows no sandbox."""
    sources: list[str] = []
    """Globs of the code whose change restarts the system on a kept cluster."""
    build: (
        Annotated[Build, BeforeValidator(_directory_as_build, json_schema_input_type=str | Build)]
        | None
    ) = None
    """kind: a directory to build, or how to build; the image is then loaded into the nodes."""
    simulate: Literal["succeed", "fail", "unready", "probe-delay", "pull-error"] | None = None
    """local: what its simulated pods do, in place of being Ready at once and for good."""

    @pydantic.model_validator(mode="after")
    def _runs_or_is_simulated(self) -> Self:
        if self.command and self.simulate:
            raise ValueError("give command or simulate, not both")
        return self


class Ready(Settings):
    """What shows that a system is ready, beyond its rollout."""

    lease: str | None = None
    """A Lease that one of the system's pods must hold."""
    log: str | None = None
    """Text that the system's log must show."""


class Tamper(Settings):
    """An edit that the system must undo, which shows that it reconciled."""

    kind: str
    """The kind of an object that the reconciled one owns, directly or not."""
    path: str
    """A field that the system enforces there."""
    name: str | None = None
    value: Any = None
    """What to write; by default, a value derived from the present one."""


class Recipe(Settings):
    """How to make the system reconcile an object of one kind, and to see that it did."""

    toggle: str | None = None
    """A harmless field whose change raises the generation."""
    values: list[Any] = []
    """Two or more values for `toggle`."""
    tamper: Tamper | None = None

    @pydantic.model_validator(mode="after")
    def _proves_something(self) -> Self:
        if not (self.toggle or self.tamper):
            raise ValueError("give toggle, tamper or both")
        if self.toggle and len({repr(value) for value in self.values}) < 2:
            raise ValueError("toggle needs two different values, such as values: [1, 2]")
        return self


class KnownDefect(Settings):
    """A failure that is expected until the system is fixed."""

    id: Text
    """The `@id:` of the scenarios that must fail."""
    scenario: Words | None = None
    """The name of the one among them that must fail. By default, all must."""
    says: Words
    """Text that their failure must contain."""
    reason: str = ""


class Variation(Settings):
    """Changes to how a system is installed."""

    env: dict[str, Text] = {}
    """Added to the environment of the system's containers."""
    args: list[Text] = []
    """Added to the args of the system's containers."""
    patch: list[Patch] = []
    """Changes to the system's manifests."""


class Fault(Variation):
    """A deliberate defect that scenarios must catch."""

    caught_by: list[Text] = []
    """The `@id:`s of the scenarios to run against this fault; by default, all of the system's."""
    crashes: str | None = None
    """Declares that the fault makes the system crash, with this text in its log."""

    @pydantic.model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.env or self.args or self.patch):
            raise ValueError("give env, args or patch")
        return self


class Ignored(Settings):
    """Something that a fault may rightly change, so that `gherkube chaos` does not compare it."""

    kind: Words
    name: Words | None = None
    """A name, or a glob. By default, every object of the kind."""
    path: Words | None = None
    """A field. By default, the whole object and its history."""
    reason: Words

    def covers(self, is_kind_called: Callable[[str], bool], name: str | None) -> bool:
        return is_kind_called(self.kind) and fnmatch.fnmatchcase(name or "", self.name or "*")


class ChaosSettings(Settings):
    """How `gherkube chaos` treats a system."""

    ignore: list[Ignored] = []
    exempt: Words | None = None
    """Why it gets no faults, as when it is only a fixture."""


class ReleaseSettings(Settings):
    """Another release of a system. A key that is left out has the system's value."""

    description: str | None = None
    install: Annotated[list[InstallSource], Field(min_length=1)] | None = None
    certificates: Literal["generate"] | None = None
    images: dict[str, Image] | None = None
    ready: Ready | None = None
    start_timeout: Duration | None = None
    reconcile: dict[str, Recipe] | None = None

    @pydantic.model_validator(mode="after")
    def _differs(self) -> Self:
        if self.install is None and self.images is None:
            raise ValueError("give install, images or both")
        return self


class SystemSettings(Settings):
    """A system under test: how to install, run and check it."""

    description: str = ""
    """What reports call the system."""
    cluster: str = DEFAULT_CLUSTER
    """The one of `clusters` that it is installed on."""
    install: Annotated[list[InstallSource], Field(min_length=1)]
    """Sources of manifests, in order."""
    forms: dict[str, InstallSource] = {}
    """Other ways that it ships in, such as a chart or a bundle. Checked, never installed."""
    releases: dict[Words, ReleaseSettings] = {}
    """Other releases, by name, which a scenario installs, upgrades or rolls back to."""
    preinstalled: bool = False
    """existing: use the installation that is there, and change nothing of it."""
    certificates: Literal["generate"] | None = None
    """Stands in for cert-manager: issues Certificates and injects their CA."""
    images: dict[str, Image] = {}
    """How to run or build each image repository."""
    ready: Ready = Field(default_factory=Ready)
    """What to await beyond the rollout."""
    start_timeout: Duration = 120.0
    """How long the system may take to become ready."""
    reconcile: dict[str, Recipe] = {}
    """How `is reconciled` proves a pass, per kind."""
    capabilities: list[str] = []
    """Names for `@requires:`."""
    known_defects: list[KnownDefect] = []
    faults: dict[str, Fault] = {}
    """Seeded faults for `gherkube prove`."""
    chaos: ChaosSettings = Field(default_factory=ChaosSettings)

    def at_release(self, release: str | None) -> SystemSettings:
        """The settings of one of `releases`; for None, those of the present release."""
        if release is None:
            return self
        own = self.releases[release]
        given = {key: getattr(own, key) for key in own.model_fields_set}
        # Only `certificates: null` says something: that this release needs none.
        return self.model_copy(
            update={k: v for k, v in given.items() if v is not None or k == "certificates"}
        )

    @pydantic.model_validator(mode="after")
    def _patches_its_own_forms(self) -> Self:
        released = (source for each in self.releases.values() for source in each.install or ())
        if any(p.form for s in (*self.install, *self.forms.values(), *released) for p in s.patch):
            raise ValueError("only a fault's patch can name a form")
        for name, fault in self.faults.items():
            for form in (p.form for p in fault.patch if p.form not in (None, *self.forms)):
                raise ValueError(f'fault "{name}" patches the form "{form}", which `forms` lacks')
        return self


class Config(Settings):
    """The settings of a suite."""

    cluster: ClusterSettings = Field(default_factory=ClusterSettings)
    namespace: NamespaceSettings = Field(default_factory=NamespaceSettings)
    timeout: Duration = 30.0
    """How long a check waits."""
    settling_time: Duration = 1.0
    """How long a check that held before an action must go on holding, if nothing answers it."""
    parallel: Annotated[int, Field(ge=1, le=MOST_PARALLEL, strict=True)] = 1
    """How many scenarios run at once. Above 1, they also run in another order than the files'."""
    parallel_clusters: Annotated[int, Field(ge=1, le=MOST_CLUSTERS, strict=True)] = 1
    """local: how many clusters share the scenarios that run alone, and `prove` and `chaos`."""
    variables: dict[str, Any] = {}
    """Values for `${name}`; `--set` overrides them."""
    acknowledge: dict[str, Words] = {}
    """The reason for accepting each warning about the whole suite, by its code."""
    clusters: dict[
        Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$")], ClusterSettings
    ] = {}
    """More clusters, by name, each with the keys of `cluster`. That one is called `default`."""
    systems: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], SystemSettings] = {}

    _directory: Path = pydantic.PrivateAttr(default_factory=Path.cwd)
    _file: Path | None = pydantic.PrivateAttr(default=None)

    @pydantic.field_validator("clusters")
    @classmethod
    def _leaves_the_default(cls, value: dict[str, ClusterSettings]) -> dict[str, ClusterSettings]:
        if DEFAULT_CLUSTER in value:
            raise ValueError(f'"{DEFAULT_CLUSTER}" is the one under `cluster`; choose another name')
        return value

    @pydantic.field_validator("systems")
    @classmethod
    def _are_on_known_clusters(
        cls, value: dict[str, SystemSettings], info: pydantic.ValidationInfo
    ) -> dict[str, SystemSettings]:
        known = [DEFAULT_CLUSTER, *info.data.get("clusters", ())]
        for name, system in value.items() if "clusters" in info.data else ():
            if system.cluster not in known:
                raise ValueError(
                    f'"{name}" is on cluster "{system.cluster}", which `clusters` lacks; '
                    f"give one of {', '.join(known)}"
                )
        return value

    @property
    def cluster_names(self) -> list[str]:
        """The names of all clusters, the default one first."""
        return [DEFAULT_CLUSTER, *self.clusters]

    @property
    def directory(self) -> Path:
        """Paths are relative to this directory, and commands run in it."""
        return self._directory

    @property
    def file(self) -> Path | None:
        return self._file

    def read_from(self, file: Path) -> Self:
        """Note which file this config came from."""
        self._file, self._directory = file, file.parent
        return self
