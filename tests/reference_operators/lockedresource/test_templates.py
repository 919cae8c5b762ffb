import pytest

from operators.lockedresource.templates import load, render

VALUES = {"Name": "web", "Labels": {"tier": "free"}}


def test_yaml_is_read_as_json_values():
    assert load("") is None
    assert load("0: a\n-1: 2024-01-01\nb: [1, x y]") == {
        "0": "a",
        "-1": "2024-01-01",
        "b": [1, "x y"],
    }


@pytest.mark.parametrize("text", ["a: [1,", "a: b: c", "a: 1\n  b: 2", "a\n---\nb"])
def test_bad_yaml_is_refused(text):
    with pytest.raises(ValueError, match=r"not allowed|expected"):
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
