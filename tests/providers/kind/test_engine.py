import pytest

from gherkube.errors import SetupError
from gherkube.providers.kind.engine import find_engine

STOPPED = "Cannot connect to the Docker daemon. Is the docker daemon running?"


def test_no_engine(machine):
    with pytest.raises(SetupError, match=r"neither docker nor podman.*--cluster local"):
        find_engine()


@pytest.mark.parametrize(
    ("said", "fix"), [(STOPPED, "Start Docker"), ("permission denied", "`docker` group")]
)
def test_an_unusable_engine_gives_its_words_and_the_fix(machine, said, fix):
    machine.install("docker")
    machine.set(faults={"docker info": said})
    with pytest.raises(SetupError) as raised:
        find_engine()
    assert said in str(raised.value)
    assert fix in str(raised.value)


@pytest.mark.parametrize(
    ("state", "chosen"),
    [
        ({}, "docker"),
        ({"faults": {"docker info": STOPPED}}, "podman"),
        ({"version": "podman version 5.0.0"}, "podman"),
    ],
)
def test_the_first_engine_that_works_is_taken(machine, state, chosen):
    machine.install("docker", "podman")
    machine.set(**state)
    assert find_engine().name == chosen


def test_the_users_choice_is_the_only_engine_tried(machine, monkeypatch):
    machine.install("docker", "podman")
    machine.set(faults={"podman info": "cannot connect"})
    monkeypatch.setenv("KIND_EXPERIMENTAL_PROVIDER", "podman")
    with pytest.raises(SetupError, match="Start Podman"):
        find_engine()
    assert machine.lines("docker") == []


@pytest.mark.parametrize(("choice", "says"), [("podman", "not on PATH"), ("rkt", "Set it to")])
def test_an_impossible_choice(machine, monkeypatch, choice, says):
    machine.install("docker")
    monkeypatch.setenv("KIND_EXPERIMENTAL_PROVIDER", choice)
    with pytest.raises(SetupError, match=says):
        find_engine()
