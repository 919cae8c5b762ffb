"""Resolves an `images` entry of the config to a command of the host, in the user's process."""

import contextlib
import glob
import hashlib
import importlib.machinery
import json
import os
import shutil
import site
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from gherkube import process, progress
from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings, Image
from gherkube.errors import InputError, SetupError
from gherkube.files import RunFiles
from gherkube.kube.workloads import familiar_repository
from gherkube.providers.local import code_paths
from gherkube.providers.local.digests import file_digest
from gherkube.providers.local.image_records import PYTHONS, Fallback, HostImage
from gherkube.providers.local.linux.sandbox import ISOLATION

_PREPARE_SECONDS = 1800.0
_SYSTEM_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")


def prepare(command: Sequence[str], repository: str, workdir: Path) -> None:
    """Run an image's `prepare` command."""
    progress.say(f"preparing image {repository}")
    process.run(resolve_command(command, workdir), cwd=workdir, timeout=_PREPARE_SECONDS)


def prepare_once(command: Sequence[str], repository: str, workdir: Path, run: RunFiles) -> None:
    """Prepare for all copies of a cluster: again would replace a program that another runs."""
    lock, done = run.prepared(hashlib.sha256(json.dumps(command).encode()).hexdigest()[:16])
    with FileLock(lock):
        if not done.exists():
            prepare(command, repository, workdir)
            done.touch()


def resolve_image(
    reference: str, image: Image, workdir: Path, settings: ClusterSettings
) -> HostImage:
    """Work out the command, environment and visible paths with which an image's pods run."""
    command = resolve_command(image.command or [], workdir)
    bwrap, why_no_sandbox = find_sandbox(settings)
    directories = [str(Path(path).parent) for path in (sys.executable, command[0]) if "/" in path]
    search_path = [*directories, *_SYSTEM_PATH]
    programs = code_paths.with_interpreters(Path(command[0]), search_path)
    search_path += [str(each.parent) for each in programs[1:]]  # for `#!/usr/bin/env NAME`
    env = {"PATH": os.pathsep.join(dict.fromkeys(search_path))}
    if site.ENABLE_USER_SITE and Path(site.getusersitepackages()).is_dir():
        env["PYTHONUSERBASE"] = site.getuserbase()  # the pod has another HOME
    code: list[str | Path] = [workdir, sys.prefix, sys.base_prefix, *filter(None, sys.path)]
    code += [workdir / Path(path).expanduser() for path in image.visible]
    if bwrap:
        files = _named_files([*command, *image.args], workdir)
        code += code_paths.needed(programs, files, image.env, workdir)
    paths = [Path(path).absolute() for path in code]
    visible = {to(path) for path in paths for to in (os.path.normpath, os.path.realpath)}
    fallback = image.without_sandbox.model_dump(mode="json") if image.without_sandbox else {}
    return HostImage(
        repository=familiar_repository(reference),
        command=command,
        args=image.args,
        env=image.env,
        default_env=env,
        workdir=str(workdir),
        python=sys.executable,
        visible=sorted(visible),
        network=image.network,
        bwrap=bwrap,
        why_no_sandbox=why_no_sandbox,
        allow_unsandboxed=settings.allow_unsandboxed_pods,
        fallback=Fallback(**fallback),
    )


def find_sandbox(settings: ClusterSettings) -> tuple[str | None, str]:
    """Return a bubblewrap that works on this machine, or else None and the reason."""
    if sys.platform != "linux":
        return None, "bubblewrap needs Linux"
    candidates, problem = [], ""
    try:
        candidates.append(program("bwrap", settings))
    except SetupError as error:
        problem = str(error)
    # A distribution may let only its own copy make user namespaces.
    is_supplied = settings.binaries is not None and (settings.binaries / "bwrap").exists()
    if not is_supplied and (installed := shutil.which("bwrap")):
        candidates.append(Path(installed).absolute())
    for bwrap in candidates:
        probe = [str(bwrap), *ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
        try:
            process.run([*probe, "/bin/sh", "-c", ":"], timeout=30, env={})
        except process.CommandFailed as error:
            problem = error.output.strip() or f"{bwrap} {error.problem}"
        else:
            return str(bwrap), ""
    return None, problem


def code_id(image: Image, workdir: Path, digests: Path) -> str:
    """Return an id that changes when the image's code, or the way that it starts, does."""
    start = json.dumps([image.command, image.args, image.env, image.network], sort_keys=True)
    if image.visible or image.without_sandbox:
        start += image.model_dump_json(include={"visible", "without_sandbox"})
    digest = hashlib.sha256(start.encode())
    for file in source_files(image, workdir):
        with contextlib.suppress(OSError):
            digest.update(os.fsencode(file) + file_digest(file, digests))
    return digest.hexdigest()


def source_files(image: Image, workdir: Path) -> list[Path]:
    """Return the files whose change restarts an image's pods."""
    return sorted({file for root in _sources(image, workdir) for file in _files(root)})


def resolve_command(command: Sequence[str], workdir: Path) -> list[str]:
    """Return a command with the absolute path of its program, if that can be found."""
    name, *rest = command
    if name in PYTHONS:
        return [sys.executable, *rest]
    if "/" in name:
        return [str(workdir / Path(name).expanduser()), *rest]
    found = shutil.which(name) or shutil.which(name, path=workdir)
    return [str(Path(found).absolute()) if found else name, *rest]


def _sources(image: Image, workdir: Path) -> Iterator[Path]:
    for pattern in image.sources:
        found = glob.glob(pattern, root_dir=workdir, recursive=True)  # noqa: PTH207 - may be absolute
        if not found:
            raise InputError(
                f'The image\'s sources pattern "{pattern}" matches nothing in {workdir}, '
                "so a change of code would go unnoticed. Correct or remove it."
            )
        yield from (workdir / path for path in found)
    if image.sources:
        return
    command = resolve_command(image.command or [], workdir)
    program_and_script = _named_files(command, workdir)[:2]
    yield from (path for path in program_and_script if str(path) != sys.executable)
    if Path(command[0]).name.startswith("python") and "-m" in command[:-1]:
        package = command[command.index("-m") + 1].partition(".")[0]
        search_path = [*map(str, [workdir, *_python_path(image, workdir)]), *sys.path]
        if spec := importlib.machinery.PathFinder.find_spec(package, search_path):
            yield from map(Path, spec.submodule_search_locations or [str(spec.origin)])


def _python_path(image: Image, workdir: Path) -> list[Path]:
    return [workdir / path for path in image.env.get("PYTHONPATH", "").split(os.pathsep) if path]


def _named_files(command: Sequence[str], workdir: Path) -> list[Path]:
    # Unlike Path.is_file, this takes a word that is too long for a path, such as a script.
    return [workdir / word for word in command if os.path.isfile(workdir / word)]  # noqa: PTH113


def _files(root: Path) -> Iterator[Path]:
    for path in [root, *root.rglob("*")] if root.is_dir() else [root]:
        if path.is_file() and "__pycache__" not in path.parts:
            yield path
