"""`--coverage`: has each real pod record its coverage, and sums that up at the end of the run."""

import contextlib
import re
import shutil
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

from gherkube import process
from gherkube.clusters.base import is_simulated
from gherkube.config.model import Image
from gherkube.develop import systems
from gherkube.errors import GherkubeError, InputError, shown_path
from gherkube.kube.api import RUN_LABEL, Ref
from gherkube.kube.discovery import NAMESPACES, PODS
from gherkube.kube.objects import name_of, namespace_of, uid_of
from gherkube.kube.removal import await_absence
from gherkube.providers.local.host_command import source_files
from gherkube.providers.local.kubelet.development import COVERAGE_DIRECTORY
from gherkube.run.run import Run

_GO_SECONDS = 300.0
_POD_SECONDS = 35.0  # a little more than a pod's usual grace period
_PYTHON_DATA, _GO_PROFILE = ".coverage", "coverage.out"
_OWN_FILES = ("covmeta.*", "covcounters.*", _GO_PROFILE, _PYTHON_DATA)
_PYTHON_SETTINGS = Path(__file__).with_name("coverage.ini")


@dataclass
class _Figure:
    covered: int
    statements: int
    file: Path


class Coverage:
    """Pods write beside their cluster, so that no earlier run's data can add to the figure."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._images: dict[str, dict[str, Image]] = {}

    def attach(self, run: Run) -> None:
        config = run.config
        self._images = {name: systems.host_images(run, name) for name in config.systems}
        if not any(self._images.values()):
            raise systems.nothing_runs("--coverage", "the config")
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._directory).close()
        except OSError as error:
            raise InputError(
                f"--coverage cannot write to {self._directory}: {error.strerror}."
            ) from None
        for name, images in self._images.items():
            own = {key: _recording(run, name, key, image) for key, image in images.items()}
            settings = config.systems[name]
            config.systems[name] = settings.model_copy(update={"images": settings.images | own})

    def finish(self, run: Run) -> list[str]:
        used = [name for name in self._images if systems.installed_by(run, name)]
        try:
            for name in filter(self._images.get, used):
                systems.stop(run, name)  # a process writes its coverage as it exits
            for each in run.on_each_cluster:
                if _raw_directory(each).exists():
                    _end_scenario_pods(each)
            raw = {
                _raw_directory(run.on(run.config.systems[name].cluster)) / _plain(key): (key, image)
                for name in used
                for key, image in self._images[name].items()
            }
            lines = [self._collect(run, source, *named) for source, named in raw.items()]
        finally:
            for each in run.on_each_cluster:
                shutil.rmtree(_raw_directory(each), ignore_errors=True)
        return lines or ["No coverage: no system with a `command` was installed."]

    def _collect(self, run: Run, raw: Path, name: str, image: Image) -> str:
        """Replace an image's earlier data by this run's, and word the figure."""
        out = self._directory / raw.name
        for earlier in [file for pattern in _OWN_FILES for file in out.glob(pattern)]:
            earlier.unlink()
        figure = None
        if any(raw.glob("covcounters.*")):
            out.mkdir(exist_ok=True)
            for file in [*raw.glob("covmeta.*"), *raw.glob("covcounters.*")]:
                shutil.copy(file, out)
            if not shutil.which("go"):
                return f"Coverage of {name}: the data is in {shown_path(out)}; a figure needs `go`."
            figure = _go_figure(out)
        elif not any(raw.glob("covmeta.*")) and any(raw.glob(f"{_PYTHON_DATA}.*")):
            out.mkdir(exist_ok=True)
            figure = _python_figure(raw, out, image, run.config.directory)
        if not (figure and figure.statements):
            return f"No coverage of {name}: {_why_none(raw, has_data=figure is not None)}"
        permille = 1000 * figure.covered // figure.statements  # so that 100% means all
        counts = f"{figure.covered} of {figure.statements} statements"
        return f"Coverage of {name}: {permille / 10:.1f}% ({counts}), in {shown_path(figure.file)}"


def _raw_directory(run: Run) -> Path:
    return run.cluster.directory.resolve() / "coverage" / run.id


def _plain(image: str) -> str:
    return re.sub(r"[^\w.-]+", "_", image).strip(".")


def _recording(run: Run, system: str, key: str, image: Image) -> Image:
    """An image that records its coverage, whichever of the two languages it is in."""
    raw = _raw_directory(run.on(run.config.systems[system].cluster)) / _plain(key)
    paths = {COVERAGE_DIRECTORY: raw, "GOCOVERDIR": raw, "COVERAGE_PROCESS_START": _PYTHON_SETTINGS}
    env = image.env | {name: str(path).replace("$", "$$") for name, path in paths.items()}
    prepare = systems.with_go_flag(image.prepare, "-cover", run.config.directory)
    return image.model_copy(update={"env": env, "prepare": prepare})


def _end_scenario_pods(run: Run) -> None:
    """End the real pods that scenarios have left in their namespaces."""
    api = run.session.api
    own = set(map(name_of, api.list(NAMESPACES, selector=f"{RUN_LABEL}={run.id}").items))
    running = (pod for pod in api.list(PODS).items if pod["status"]["phase"] == "Running")
    real = (pod for pod in running if namespace_of(pod) in own and not is_simulated(pod))
    pods = [(Ref.of(PODS, pod), uid_of(pod)) for pod in real]
    for ref, uid in pods:
        api.delete(ref, uid=uid)
    await_absence(run.session.journal, pods, _POD_SECONDS)


def _go_figure(data: Path) -> _Figure:
    profile = data / _GO_PROFILE
    # -i takes a list, so a path with a comma cannot be named there.
    command = ["go", "tool", "covdata", "textfmt", "-i=.", f"-o={profile.name}"]
    process.run(command, cwd=data, timeout=_GO_SECONDS)
    blocks: dict[str, tuple[int, bool]] = {}
    for line in profile.read_text().splitlines()[1:]:
        place, size, count = line.rsplit(" ", 2)
        blocks[place] = int(size), count != "0" or blocks.get(place, (0, False))[1]
    covered = sum(statements for statements, has_run in blocks.values() if has_run)
    return _Figure(covered, sum(statements for statements, _ in blocks.values()), profile)


def _python_figure(raw: Path, out: Path, image: Image, workdir: Path) -> _Figure:
    """Count in the image's `sources`, or else in the files that ran."""
    import coverage

    figure = _Figure(0, 0, out / _PYTHON_DATA)
    # The project's own settings say which lines do not count.
    with contextlib.chdir(workdir), warnings.catch_warnings(action="ignore"):
        try:
            combined = coverage.Coverage(data_file=figure.file, data_suffix=False)
            combined.combine([str(raw)])
            data = combined.get_data()
            if ran := data.measured_files():
                named = source_files(image, workdir) if image.sources else map(Path, ran)
                files = {str(f.resolve()) for f in named if f.suffix == ".py" and f.is_file()}
                data.touch_files(files - ran)
                for _, statements, _, missing, _ in map(combined.analysis2, files):
                    figure.statements += len(statements)
                    figure.covered += len(statements) - len(missing)
            combined.save()
        except coverage.CoverageException as error:
            raise GherkubeError(f"No coverage in {shown_path(out)}: {error}") from error
    return figure


def _why_none(raw: Path, *, has_data: bool) -> str:
    if has_data:
        return (
            "none of its own files ran. What is in site-packages does not count, so run it from "
            "its checkout, or install it with `pip install -e`."
        )
    if not raw.exists():
        return "no container of it was started. If one was, run `gherkube down` and try again."
    if any(raw.glob("covmeta.*")):
        return (
            "a Go program writes its counters when it exits, and this one was killed or panicked. "
            "Have it end on SIGTERM, as with ctrl.SetupSignalHandler()."
        )
    return (
        "it wrote nothing. A Go program must be built with -cover, which `prepare` does if it "
        "heeds GOFLAGS. A Python needs coverage 7.13 or later, and must end on SIGTERM."
    )
