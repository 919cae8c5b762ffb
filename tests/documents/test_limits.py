"""The inputs are read in a child process, under caps on memory and processor time."""

import subprocess
import sys

READER = """
import resource, sys
from pathlib import Path
from gherkube.documents.text import read_text
from gherkube.documents.yaml import parse
from gherkube.errors import InputError, Location

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for file in map(Path, sys.argv[1:]):
    try:
        print(len(parse(read_text(file), Location(file, 1), {}, keep_unknown=True)), "documents")
    except InputError as error:
        print(error)
"""


def doubling(first, form, levels):
    lines = [f"a{n}: &a{n} " + form.replace("*", f"*a{n - 1}") for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def bundle():
    field = "    f{}:\n      type: string\n      description: |\n" + f"        {'word ' * 15}\n" * 4
    return ("---\nspec:\n  properties:\n" + "".join(map(field.format, range(1000)))) * 20


CASES = {
    "flow nesting": (lambda: "a: " + "[" * 10**6, "limit of 128 levels"),
    "JSON nesting": (lambda: "[" * 10**6 + "]" * 10**6, "limit of 128 levels"),
    "block nesting": (lambda: "- " * 10**6 + "a", "limit of 128 levels"),
    "nesting by aliases": (lambda: doubling("x", "[*]", 300), "limit of 128 levels"),
    "aliases": (lambda: doubling("x", "[*, *]", 60), "Aliases expand"),
    "aliases of long text": (lambda: doubling("x" * 2**20, "[*, *]", 12), "Aliases expand"),
    "merges": (lambda: doubling("{a: 1}", "{<<: [*, *]}", 60), "Aliases expand"),
    "values": (lambda: "[" + "a," * 10**7 + "a]", "limit of 1,000,000 values"),
    "long number": (lambda: "a: " + "9" * 10**6, "1 documents"),
    "open references": (lambda: "a: x" + "${a" * 10**5, "1 documents"),
    "a bundle of 8 MB": (bundle, "20 documents"),
}


def test_the_reader_ends_within_its_caps(tmp_path):
    for name, (make, _) in CASES.items():
        (tmp_path / name).write_text(make())
    command = [sys.executable, "-c", READER, *CASES]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
    for (_, outcome), line in zip(CASES.values(), ended.stdout.splitlines(), strict=True):
        assert outcome in line
