import re

from kit import TESTS

from gherkube.config.loading import json_schema


def test_every_key_of_the_config_is_named_in_the_reference():
    page = (TESTS.parent / "docs" / "reference" / "config.md").read_text()
    cells = "".join(re.findall(r"^\| (.*?) \|", page, re.MULTILINE))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", cells))))
    schema = json_schema()
    keys = {key for model in [schema, *schema["$defs"].values()] for key in model["properties"]}
    assert "caughtBy" in keys
    assert keys - named == set()
