import json

import pytest

from gherkube.config.durations import parse_duration
from gherkube.config.loading import CONFIG_NAME, find_config, json_schema, load_config
from gherkube.errors import InputError

SYSTEM = "systems:\n  demo:\n    install: [{manifests: deploy}]\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / CONFIG_NAME).write_text(text)
        return load_config(tmp_path / CONFIG_NAME)

    return load


def test_defaults(load, tmp_path):
    assert (load_config(None).file, load_config(None).timeout) == (None, 30)
    assert (load("# nothing\n").directory, load("").systems) == (tmp_path, {})


def test_paths_are_beside_the_file_and_nothing_expands(load, tmp_path):
    config = load(SYSTEM + "    images: {a: {build: ., args: [1, '${X}']}}\ntimeout: 1m30s")
    image = config.systems["demo"].images["a"]
    assert (image.build.context, image.args, config.timeout) == (tmp_path, ["1", "${X}"], 90)


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("timeout: 1s\ntimout: 2s", 2, 'unknown key "timout". Did you mean "timeout"'),
        ("zzz: 1", 1, "The keys here are cluster, namespace"),
        ("cluster:\n  provider: knd", 2, 'Did you mean "kind"'),
        ("cluster:\n  kubernetes: 1.30", 2, 'in quotes, such as "1.30"'),
        ("timeout: soon", 1, "not a duration"),
        ("cluster:", 1, "must be a map. It is empty"),
        ("- a", 1, "The config must be a map"),
        ("timeout: 1s\n---\ntimeout: 2s", 3, "one YAML document"),
        ("systems:\n  demo: {}", 2, 'systems.demo needs the key "install"'),
        ("systems:\n  demo:\n    instal: []", 3, 'Did you mean "install"'),
        ("systems:\n  demo:\n    install: []", 3, "must not be empty"),
        ("systems:\n  a b:\n    install: [{manifests: a}]", 2, 'The name "a b"'),
        (SYSTEM + "    known_defects: []", 4, 'Did you mean "knownDefects"'),
        (SYSTEM + "    images:\n      a:\n        build: {context: ., fil: x}", 6, 'mean "file"'),
        (SYSTEM + "    images: {a: {command: go run .}}", 4, "each word as an item"),
        (SYSTEM + "    images: {a: {env: {V: 1.10}}}", 4, "env.V must be text. Put it in quotes"),
        (SYSTEM + "    reconcile: {W: {toggle: .a, values: [1]}}", 4, "two different values"),
        (SYSTEM + "    faults: {a: {patch: [{kind: X, with: 3}]}}", 4, r"patch\[0\].with must be"),
    ],
)
def test_a_problem_is_told_once_with_its_line(load, text, line, says):
    with pytest.raises(InputError, match=f"gherkube.yaml:{line}: .*{says}") as caught:
        load(text)
    assert "\n" not in str(caught.value)


def test_every_problem_is_told_in_order(load):
    with pytest.raises(InputError, match=r"yaml:1: .*timeout.*\n.*yaml:2: .*provider.*\n.*yaml:3:"):
        load("timeout: 0\ncluster: {provider: x}\nsystem: {}")


def test_the_search_stops_at_the_repository_root(tmp_path):
    root, start = tmp_path / "repo", tmp_path / "repo" / "features"
    start.mkdir(parents=True)
    (tmp_path / CONFIG_NAME).touch()
    assert find_config(start) == tmp_path / CONFIG_NAME
    (root / ".git").touch()
    assert find_config(start) is None
    (root / "gherkube.yml").touch()
    assert find_config(start) == root / "gherkube.yml"
    (root / CONFIG_NAME).touch()
    with pytest.raises(InputError, match="Keep one"):
        find_config(start)


def test_the_schema_is_json_and_closed():
    schema = json.loads(json.dumps(json_schema()))
    assert schema["additionalProperties"] is False
    assert "knownDefects" in schema["$defs"]["SystemSettings"]["properties"]


@pytest.mark.parametrize(("written", "seconds"), [("500ms", 0.5), ("1h2m", 3720), (2, 2)])
def test_durations(written, seconds):
    assert parse_duration(written) == seconds
