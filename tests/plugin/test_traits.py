"""How the markers of a Python test are read."""

import pytest

from gherkube.plugin.traits import marker_traits, register_markers


@pytest.fixture
def traits(pytester):
    def read(*markers, of_module="[]", takes="gherkube_state"):
        decorators = "".join(f"@pytest.mark.{marker}\n" for marker in markers)
        source = (
            f"import pytest\npytestmark = {of_module}\n{decorators}def test_func({takes}): pass"
        )
        file = pytester.makepyfile(source)
        config = pytester.parseconfigure(file, "--assert=plain", "--disable-plugin-autoload")
        register_markers(config)
        (item,) = pytester.genitems([pytester.getnode(config, file)])
        return marker_traits(item)

    return read


def test_markers_become_tags_and_needs(traits):
    read = traits('id("L3", "L4")', 'requires("audit")', "quiet", "usefixtures('tmp_path')")
    assert sorted(read.tags) == ["id:L3", "id:L4", "quiet", "requires:audit"]
    assert (read.requires, read.runs_alone, read.warnings) == (["audit"], True, [])


def test_a_test_that_has_no_scenario_keeps_its_markers_to_itself(traits):
    read = traits('requires("numpy")', takes="")
    assert (read.tags, read.requires) == (["requires"], [])


def test_the_closest_time_out_wins(traits):
    assert traits("step_timeout(2.5)", of_module='pytest.mark.step_timeout("1m")').timeout == 2.5


@pytest.mark.parametrize("value", ['"soon"', "0", "None"])
def test_a_bad_time_out_is_located(traits, value):
    (problem,) = traits(f"step_timeout({value})").problems
    assert ".py:3: @pytest.mark.step_timeout: " in str(problem)


def test_markers_with_other_arguments_are_plain_tags(traits):
    read = traits("id(7)", "requires(gpu=True)", "step_timeout")
    assert sorted(read.tags) == ["id", "requires", "step_timeout"]
    assert (read.requires, read.problems, len(read.warnings)) == ([], [], 3)


def test_markers_that_the_suite_registers_are_its_own(pytester, traits):
    pytester.makeini("[pytest]\nmarkers =\n requires(module): ours\n step_timeout: ours too")
    read = traits('requires("numpy")', 'step_timeout("long")')
    assert (read.requires, read.problems, read.warnings) == ([], [], [])
