"""The wheel, installed outside the checkout. Its dependencies are borrowed, to need no network."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from kit import TESTS

SOURCE = TESTS.parent / "src"


def run(*command, cwd):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.cluster
def test_the_wheel_contains_the_package_alone_and_its_first_suite_passes(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel"]
    run(*build, f"--directory={tmp_path}", cwd=TESTS.parent)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for path in (SOURCE / "gherkube").rglob("*") if path.is_file())
    assert packed == {str(f.relative_to(SOURCE)) for f in files if "__pycache__" not in f.parts}

    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python, gherkube = home / "bin" / "python", home / "bin" / "gherkube"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel, cwd=tmp_path)
    # A directory named in a .pth file has its own .pth files ignored, the checkout's among them.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    origin = run(python, "-c", "import gherkube; print(gherkube.__file__)", cwd=tmp_path)
    assert Path(origin.strip()).is_relative_to(home)

    run(gherkube, "init", "demo", cwd=tmp_path)
    assert " passed" in run(gherkube, "run", cwd=tmp_path / "demo")
