"""The pure parts of the locked-resource operator."""

import pytest
import yaml

from operators.lockedresource.fieldsets import members_of, tree_of
from operators.lockedresource.templates import render
from operators.lockedresource.yaml_subset import load

VALUES = {"Name": "web", "Labels": {"tier": "free"}}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "---\na: 1 # one\n# none\nb: 'it''s # kept'\nc: \"0\"\nd:\ne: a#b",
        "a:\n- b: 1\n  c: [x y, 2.5, {d: null}, []]\n- - true\n  - -1\n-\n  e: f\nz: {}",
        'image: example.com/idle:dev\nflow: {image: example.com/idle:dev, "a/b": "x, y: z",}',
        '- {"json":"too","n":[1,2]}\n- plain text',
    ],
)
def test_yaml_reads_as_a_full_parser_reads_it(text):
    assert load(text) == yaml.safe_load(text)


@pytest.mark.parametrize(
    "text", ["a: |\n  b", "a: &x 1", "a: [1,", "a: {b c}", "a: b: c", "a: 1\n  b: 2", "a\n---\nb"]
)
def test_yaml_beyond_the_subset_is_refused(text):
    with pytest.raises(ValueError, match=r"cannot read|not closed|expected"):
        load(text)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{a: {{ .Name }}}", "{a: web}"),
        ("a \n{{- .Labels.tier -}}\n b", "afreeb"),
        ('{{ if eq (index .Labels "tier") "paid" "free" }}yes{{ else }}no{{ end }}', "yes"),
        ('{{ if index .Labels "x" }}a{{ if .Name }}b{{ else }}c{{ end }}{{ else }}d{{ end }}', "d"),
    ],
)
def test_templates_render(template, text):
    assert render(template, VALUES) == text


@pytest.mark.parametrize(
    "template", ["{{ .Name", "{{ .Spec }}", "{{ end }}", "{{ if .Name }}", "{{ eq }}", "{{ }}"]
)
def test_bad_templates_are_refused(template):
    with pytest.raises(ValueError, match=r"action|not defined|end"):
        render(template, VALUES)


def test_a_field_set_survives_the_way_there_and_back():
    tree = {"f:data": {".": {}, "f:a": {}}, "f:spec": {'k:{"name":"a"}': {".": {}, "f:name": {}}}}
    assert tree_of(members_of([{"fieldsV1": tree}])) == tree
