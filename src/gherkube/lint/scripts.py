"""Finds what a shell script gets away with: failures that `-e` ignores, and misspelt variables.

It reads only plain statements on lines of their own, and says nothing where it cannot tell.
"""

import difflib
import re
from collections.abc import Collection, Iterator

_SHELL = re.compile(r"#!.*\b(ba|da|a|k|z)?sh\b")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*['"\\]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.S | re.M)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|`[^`]*`|(?<!\S)#[^\n]*""", re.S)
_ENCLOSED = re.compile(r"\([^()]*\)|\[\[ .*? \]\]")
_SUBSTITUTION = re.compile(r"\$\([^()]*\)")
_CONTINUED = re.compile(r"(&&|\|)\s*\n")
# Before one of these, a command's status is that of its block, or is looked at.
_USES_STATUS = re.compile(r"(then|do|fi|else|elif|esac)\b|[});]|(exit|return)$|.*STATUS")
_ASSERTION = re.compile(r"(test|\[|TEST|grep -\w*q\w*)( |$)|echo (?i:ok|pass|passed|success)$")
_BASH_TEST = re.compile(r"^\s*((if|elif|while|until|!) +)*\[\[ ", re.M)
_TAKES_NOTHING = re.compile(r"(cat|tee|head|tail|wc|sort|uniq)( |$)")


def ignored_failures(script: str) -> Iterator[str]:
    """Yield a message for each way in which a script ignores a failure."""
    script = script.strip()
    if (script.startswith("#!") and not _SHELL.match(script)) or re.search(r"set \+\w*e", script):
        return
    lines = _statements(script)
    if not script.startswith("#!") and _BASH_TEST.search(script):
        yield "`sh` may lack `[[`, which then counts as false. Begin with `#!/bin/bash`."
    if "wait" in lines and any(line.endswith("&") for line in lines):
        yield "`wait` alone succeeds whatever ran in the background. Give it each `$!`."
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if "||" in line or ";" in line or line.endswith("&"):
            continue
        is_dropped = bool(following) and not _USES_STATUS.match(following)
        first, *rest = (part.strip() for part in line.split("&&"))
        source, *filters = (part.strip() for part in line.split("|"))
        if rest:
            is_condition = first.startswith(("if ", "elif ", "while ", "until "))
            if is_dropped and not is_condition and _ASSERTION.match(rest[-1]):
                yield (
                    "The script goes on if a command before `&&` fails, since `-e` ignores that. "
                    "Put each on a line of its own, or add `|| exit 1`."
                )
        elif line.startswith("! "):
            if is_dropped:
                yield (
                    "The script goes on whatever the command after `!` does, since `-e` ignores "
                    "that. Add `|| exit 1`."
                )
        elif (
            source.startswith("kubectl ")
            and filters
            and all(map(_TAKES_NOTHING.match, filters))
            and "pipefail" not in script
        ):
            yield (
                f"If kubectl fails, `| {filters[-1].split()[0]}` hides it. Write its output to a "
                "file or variable first, or begin with `#!/bin/bash` and `set -o pipefail`."
            )


def misspelt_variables(script: str, names: Collection[str]) -> Iterator[str]:
    """Yield a message for each variable that the script never sets, and that is nearly a name."""
    by_folded = {name.casefold(): name for name in names}
    for used in dict.fromkeys(re.findall(r"\$\{?([A-Za-z_]\w*)", script)):
        if used in names or re.search(rf"(?<![\w${{]){used}\b", script):
            continue
        for near in difflib.get_close_matches(used.casefold(), by_folded, 1, 0.85):
            yield f"The scenario does not set ${used}. Did you mean ${by_folded[near]}?"


def _statements(script: str) -> list[str]:
    """Return the lines, joined where they continue, without comments and what is enclosed."""
    text = _HERE_DOCUMENT.sub(r"\2", script).replace("\\\n", " ")
    text = re.sub(r"\$\?|\$\{?PIPESTATUS", "STATUS", text)
    text = _QUOTED.sub(lambda found: _plain(found[0]), text)
    while (simpler := _SUBSTITUTION.sub("WORD", text)) != text:
        text = simpler
    text = _ENCLOSED.sub(lambda found: "TEST" if found[0][0] == "[" else _plain(found[0]), text)
    lines = _CONTINUED.sub(r"\1 ", text).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def _plain(quoted: str) -> str:
    if quoted.startswith("#"):
        return ""
    return "STATUS" if "STATUS" in quoted else "WORD"
