"""A command that runs on the host runs in the sandbox, wherever its code lies."""

import os
import shutil
import sys
import tempfile
import venv
from pathlib import Path

import pytest
from providers.local.pods import main_status

pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.fixture
def hidden():
    """Makes directories that the sandbox hides."""
    made = []

    def make(parent="/tmp"):
        made.append(Path(tempfile.mkdtemp(dir=parent)))
        return made[-1]

    yield make
    for directory in made:
        shutil.rmtree(directory)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def test_a_virtual_environment_and_modules_behind_links(runner, hidden):
    home, link, extra, linked = hidden(), hidden("/var/tmp"), hidden("/dev/shm"), hidden()
    venv.create(home / "venv", symlinks=True)
    packages = next(home.glob("venv/lib/*/site-packages"))
    (packages / "extra.pth").write_text(str(extra))
    for directory, name in (packages, "a"), (extra, "b"), (linked, "c"):
        (directory / f"{name}.py").write_text(f"print('{name}')")
    (link / "hop").symlink_to(home)
    (runner.workdir / "env").symlink_to(link / "hop")
    (runner.workdir / "c.py").symlink_to(linked / "c.py")
    launcher = script(runner.workdir / "op", f"#!{link}/hop/venv/bin/python\nimport a, b, c")
    for command in ["env/venv/bin/python", "-c", "import a, b, c"], [launcher]:
        assert runner.run(runner.image(command=command)).split() == ["a", "b", "c"]


@pytest.mark.parametrize("line", ["{}/own-shell", "/usr/bin/env own-shell"])
def test_the_interpreter_of_a_script(runner, hidden, monkeypatch, line):
    directory = hidden()
    (directory / "own-shell").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", f"{directory}:{os.environ['PATH']}")
    command = script(runner.workdir / "op", f"#!{line.format(directory)}\necho started")
    assert runner.run(runner.image(command=[command])) == "started\n"


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("exec(open('{}/tool.py').read())", "hides the host's {}/tool.py."),
        ("import sys; sys.path.append('{}'); import tool", "hides the host's /tmp, "),
    ],
)
def test_what_stays_hidden_is_named_with_the_key_that_shows_it(runner, hidden, code, says):
    directory = hidden()
    (directory / "tool.py").write_text("print('found')")
    command = [sys.executable, "-c", code.format(directory)]
    runner.pod("blind", runner.image(command=command), restartPolicy="Never")
    pod = runner.wait("blind", lambda pod: pod["status"]["phase"] == "Failed")
    message = main_status(pod)["state"]["terminated"]["message"]
    assert says.format(directory) in message and "`visible`" in message
    assert runner.run(runner.image(command=command, visible=[str(directory)])) == "found\n"


def test_a_file_that_the_host_lacks_too_is_not_blamed_on_the_sandbox(runner, hidden):
    runner.pod("it", runner.image(command=["cat", f"{hidden()}/absent"]), restartPolicy="Never")
    pod = runner.wait("it", lambda pod: pod["status"]["phase"] == "Failed")
    assert "message" not in main_status(pod)["state"]["terminated"]
