"""`Scenario` is a class like any other: help(), editors and mocks see all of it."""

import inspect
import textwrap
import typing
from collections import Counter
from types import SimpleNamespace
from unittest import mock

import pytest

import gherkube
from gherkube import Scenario, ShippedManifests, SystemHandle

MEMBERS = {
    f"{cls.__name__}.{name}": getattr(member, "fget", member)
    for cls in (Scenario, SystemHandle, ShippedManifests)
    for name, member in inspect.getmembers(cls)
    if not name.startswith("_")
}
EXAMPLES = {
    name: textwrap.dedent(example)
    for name, member in MEMBERS.items()
    if (example := (inspect.getdoc(member) or "").partition("Example:\n")[2])
}
# The suite that the tests share has one cluster, and no releases.
NEED_MORE_CONFIG = ["Scenario.on_cluster", "Scenario.store_kubeconfig", "SystemHandle.upgrade"]
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}}


def classes_in(hint):
    if isinstance(hint, list) or typing.get_origin(hint):
        for part in hint if isinstance(hint, list) else typing.get_args(hint):
            yield from classes_in(part)
    elif inspect.isclass(hint):
        yield hint


def test_every_member_has_a_docstring_and_uses_only_exported_types():
    assert len(MEMBERS) > 80
    assert [name for name, member in MEMBERS.items() if not inspect.getdoc(member)] == []
    hints = [hint for member in MEMBERS.values() for hint in typing.get_type_hints(member).values()]
    own = {cls for cls in classes_in(hints) if cls.__module__.startswith("gherkube.")}
    assert {cls for cls in own if getattr(gherkube, cls.__name__, None) is not cls} == set()


def test_every_exported_name_can_be_imported():
    assert all(getattr(gherkube, name) is not None for name in gherkube.__all__)
    assert {"Scenario", "SystemCrashed"} <= set(dir(gherkube))


def test_a_mock_knows_the_methods_and_their_parameters():
    scenario = mock.create_autospec(Scenario, instance=True)
    scenario.apply(SECRET, force=False)
    scenario.apply.assert_called_once_with(SECRET, force=False)
    with pytest.raises(TypeError):
        scenario.apply(SECRET, forse=False)


def test_no_topic_hides_a_method_of_another():
    names = Counter(name for topic in Scenario.__mro__[:-1] for name in vars(topic))
    assert [name for name, count in names.items() if count > 1 and name[:2] != "__"] == []


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in NEED_MORE_CONFIG])
def test_the_example_passes(scenario, name):
    scenario.install("demo")
    scenario.apply_all([*scenario.read("widget.yaml"), *scenario.read("deployment.yaml")])
    names = {
        "scenario": scenario,
        "web": scenario.target("Deployment", "web"),
        "widget": scenario.target("Widget", "web"),
        "secret": scenario.target_of(scenario.apply(SECRET)),
        "manifest": SECRET | {"metadata": {"name": "Bad_Name"}},
        "bucket": SimpleNamespace(exists=lambda: True),
    }
    exec(EXAMPLES[name], {name: getattr(gherkube, name) for name in gherkube.__all__} | names)


@pytest.mark.cluster
def test_the_examples_of_clusters_and_releases_pass(suite):
    copy = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "copy"}}
    tests = suite.with_demo_release().write(
        "test_examples.py",
        f"""
        import pytest

        @pytest.mark.exclusive
        @pytest.mark.parametrize("example", {[EXAMPLES[name] for name in NEED_MORE_CONFIG]})
        def test_example(scenario, example):
            if "copy" in example:
                with scenario.on_cluster("edge"):
                    scenario.apply({copy})
            exec(example, {{"scenario": scenario}})
        """,
    )
    ran = suite.run(tests)
    assert ran.status == 0, ran.output
    assert [each["status"] for each in ran.scenarios.values()] == ["passed"] * 3
