"""Whatever the text, each parser gives a result or an InputError, and soon.

The texts are valid samples with pieces cut, inserted and repeated. CASES and SEED are as in
test_verdicts.py.
"""

import contextlib
import functools
import os
import re
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from gherkube import FieldPath, InputError, Location
from gherkube.checks.cel import satisfies
from gherkube.checks.selectors import Selector
from gherkube.config.durations import parse_duration
from gherkube.documents.features import read_feature
from gherkube.documents.manifests import parse_manifests
from gherkube.documents.variables import expand_text, parse_set_value
from gherkube.documents.yaml import parse
from gherkube.steps import sentence_modules
from gherkube.steps.definition import Sentence

SEED = int(os.environ.get("SEED", "0"))
EXAMPLES = int(os.environ["CASES"]) // 4 if "CASES" in os.environ else 20
MOST_SECONDS = 2
"""Of processor time, which a busy machine does not stretch."""
LONGEST = 10_000
"""Characters that one change may add."""
AT = Location(Path("a.yaml"), 1)
VARIABLES = {"ID": "a1", "n": 3, "map": {"a": [1, None]}, "text": "a: b\n#", "empty": ""}
OBJECT = {
    "kind": "Pod",
    "metadata": {"name": "web", "labels": {"app": "web", "n": "1"}},
    "spec": {"containers": [{"name": "a", "ports": [{"port": 80}]}, {"name": 1}, None, "b"]},
}
ODD = [*"\0\t\n\r \x0b\x1c\x85\xa0\u2028\ufeff\\\"'`$@#%&*!?|<>=~^:;,.-+_/()[]{}09eé٣²🌱"]
ODD += ["${", "$${", "${n}", "${map}", "${text}", "${empty}", "1e999", "9" * 30, "\\u", "null"]

PATHS = [
    r"{$.metadata.labels.app\.kubernetes\.io/name}",
    ".spec.containers[?(@.name=='a' && @.ports[0].port>=8.5)].ports[-1]['port']",
    '.spec.containers[?(!(@.name!="a") || length(@.ports)<2)]',
    ".spec.containers[?match(@.name, 'a{1,2}[b-c]*')]",
    ".spec.containers[0:2:1,'a',1].*..name[*]",
]
SELECTORS = ["app=web,tier!=db, !canary", "example.com/a in (b, c),d notin (),n>1,e"]
EXPRESSIONS = [
    "self.spec.containers.exists(c, c.name == 'a') && !has(self.status)",
    "size(self.metadata.labels['app']) / int(self.metadata.labels.n) in [1, 2u, -3.0]",
    "self.metadata.name.matches('^w(e)+') ? duration('1s') > null : {'a': b'c'}.a == ''",
]
TEMPLATES = ["web-${ID}.$${n} ${map}", "-12", "true"]
DURATIONS = ["1m30.5s", "500ms", "2", "1h"]
YAML = [
    "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: w-${ID}}}\n",
    "%YAML 1.1\n---\na: &x {b: 0x1F, ? c : !!int 1, 1.5: ~}\nd: {<<: [*x], e: !!binary aGk=}\n...",
    'kind: AList\nitems: ${map}\n${n}: |+2\n   one\n--- # note\n- >-\n  two\n- "\\u00e9 ${text}"\n',
    '{"apiVersion": "v1", "kind": "A", "metadata": {"name": "\\ud83c\\udf31"}, "a": [1e3, null]}',
]
FEATURES = [
    '''# language: en
@id:A1 @timeout:5s
Feature: One
  Some words.
  Background:
    Given a <step>
  Rule: Two
    More words.
    Scenario Outline: With <a>
      When <a> and <b>:
        """yaml
        a: <a>
        """
      * a table
        | x | <b> |
      @tag
      Examples: Three
        | a | b    |
        | 1 | \\|\\n |
''',
    "# language: de\nFunktionalität: A\n Szenario:\n  Angenommen b\n  Und c\n  ```\n  d\n  ```\n",
]
PREFIXES = ["", "within 1.5 seconds, ", 'for 2 minutes, as manager "m", ']
PREFIXES += ['as ServiceAccount "a" in namespace "${ID}", ']


@functools.cache
def sentences():
    from pytest_bdd.steps import step_function_context_registry

    sentence_modules()
    parsers = (context.parser for context in step_function_context_registry.values())
    built_in = {p.name: p for p in parsers if isinstance(p, Sentence) and p.is_built_in}
    return [built_in[name] for name in sorted(built_in)]


def steps():
    examples = [each.traits["example"].splitlines()[0] for each in sentences()]
    return [PREFIXES[n % len(PREFIXES)] + example for n, example in enumerate(examples)]


def damaged(samples):
    """A strategy for the samples with up to four changes each."""

    def damage(sample, changes):
        pieces = re.findall(r"\w+|\W", sample)
        for place, length, new, times in changes:
            start = place % (len(pieces) + 1)
            old = "".join(pieces[start : start + length])
            pieces[start : start + length] = [((old if new is None else new) * times)[:LONGEST]]
        return "".join(pieces)

    own = sorted({piece for sample in samples for piece in re.findall(r"\w+|\W", sample)})
    new = st.none() | st.sampled_from(ODD) | st.sampled_from(own) | st.text(max_size=3)
    times = st.sampled_from([1, 1, 1, 1, 1, 0, 2, 40, 5000])
    change = st.tuples(st.integers(0, 255), st.integers(0, 4), new, times)
    return st.builds(damage, st.sampled_from(samples), st.lists(change, min_size=1, max_size=4))


def read_path(text, _):
    path = FieldPath(text)
    path.get(OBJECT)
    path.target(OBJECT)


def read_selector(text, _):
    Selector(text).matches(OBJECT)


def read_expression(text, _):
    satisfies(text)(OBJECT)


def read_step(text, _):
    for sentence in sentences():
        if sentence.is_matching(text):
            sentence.refuse_misuse(text, is_then=False)
            sentence.read(text, None, None, AT, VARIABLES)


def read_variables(text, _):
    parse_set_value(text)
    expand_text(text, VARIABLES, keep_unknown=True)
    expand_text(text, VARIABLES)


def read_duration(text, _):
    try:
        assert 0 < parse_duration(text) < float("inf")
    except ValueError as error:  # pydantic adds the place in the config
        assert "is not a duration" in str(error)


def read_yaml(text, _):
    for read, variables in ((parse, None), (parse_manifests, VARIABLES)):
        try:
            read(text, AT, variables)
        except InputError as error:
            assert_located(error, text)


def read_feature_file(text, directory):
    (file := directory / "a.feature").write_bytes(text.encode())
    feature = read_feature(file)
    assert feature.cases or feature.problems
    for problem in feature.problems:
        assert_located(problem, text)


def assert_located(error, text):
    assert error.at, error
    assert 1 <= (error.at.line or 0) <= len(text.splitlines()) + 2, error


PARSERS = {
    read_path: lambda: PATHS,
    read_selector: lambda: SELECTORS,
    read_expression: lambda: EXPRESSIONS,
    read_step: steps,
    read_variables: lambda: TEMPLATES,
    read_duration: lambda: DURATIONS,
    read_yaml: lambda: YAML,
    read_feature_file: lambda: FEATURES,
}


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_path, f".spec.containers[0:{'1' * 5000}]"),
        (read_path, ".spec.containers[?match(@.name, 'a{99999999999999999999}')]"),
        (read_step, f'Pod "web" field ".a" is {"1" * 5000}'),
        (read_step, 'Pod "web" field ".a" is set to 1e999'),
        (read_step, 'Pod "web" field ".a" is 1\u0663'),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else None,
)
def test_a_number_that_cannot_be_held_is_an_input_error(read, text):
    with pytest.raises(InputError):
        read(text, None)


def test_an_endless_duration_is_refused():
    read_duration("2" * 400, None)


def test_examples_without_columns_are_a_located_problem(tmp_path):
    read_feature_file("Feature: a\nScenario Outline: b\nGiven c\nExamples:\n|\n|\n", tmp_path)


@pytest.mark.timeout(180 + EXAMPLES // 10)
@pytest.mark.filterwarnings("ignore::FutureWarning")  # of `re`, about odd character sets
@pytest.mark.parametrize("read", PARSERS)
def test_any_text_gives_a_result_or_an_input_error(read, tmp_path):
    @seed(SEED)
    @settings(
        max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(damaged(PARSERS[read]()))
    def parse_soon(text):
        began = time.thread_time()
        with contextlib.suppress(InputError):
            read(text, tmp_path)
        assert time.thread_time() - began < MOST_SECONDS

    parse_soon()
