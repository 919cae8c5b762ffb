"""Generated checks get the verdict that a model gives them, on a real API server.

CASES sets how many, SEED which, and GHERKUBE_PYTHON the interpreter of another release to judge.
"""

import json
import os
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import yaml

SEED = os.environ.get("SEED", "0")
CASES = int(os.environ.get("CASES", "750"))


def described(wrong):
    """The shortest example of each kind of wrong verdict."""
    kinds = defaultdict(list)
    for each in wrong:
        kinds[f"{each['fault']}: {each['why']}"].append(each)
    lines = [f"SEED={SEED} CASES={CASES} gave {len(wrong)} wrong verdicts of {len(kinds)} kinds."]
    for kind, examples in sorted(kinds.items()):
        example = min(examples, key=lambda each: len(json.dumps(each)))
        lines += ["", f"{kind} ({len(examples)} times)"]
        lines += [f"  {line}" for line in example["story"]]
        lines += [f"  Then {step}" for step in example["steps"]]
        lines += [f"  {example['error']}"] if example["error"] else []
    return "\n".join(lines)


@pytest.mark.cluster
@pytest.mark.timeout(180 + CASES // 10)
def test_no_verdict_is_wrong(suite, tmp_path):
    suite.with_demo().python = os.environ.get("GHERKUBE_PYTHON", sys.executable)
    if suite.python != sys.executable:  # 0.1.0 does not know this key
        config = yaml.safe_load((suite.directory / "gherkube.yaml").read_text())
        del config["systems"]["demo"]["images"]["example.com/demo"]["withoutSandbox"]
        suite.write("gherkube.yaml", yaml.safe_dump(config))
    for file in Path(__file__).with_name("suite").glob("*.py"):
        shutil.copy(file, suite.directory)
    verdicts = tmp_path / "verdicts.jsonl"
    verdicts.touch()
    env = {"SEED": SEED, "CASES": CASES, "VERDICTS": verdicts, "PYTHONPATH": suite.directory}
    workers = ["-n", "2"] if CASES > 2000 else []
    ran = suite.command("run", "rounds.py", *workers, env={k: str(v) for k, v in env.items()})

    rounds = [json.loads(line) for line in verdicts.read_text().splitlines()]
    counts = sum((Counter(each["counts"]) for each in rounds), Counter())
    print(f"SEED={SEED}: {counts.total()} cases")
    print(*(f"{count:6} {kind}" for kind, count in counts.most_common()), sep="\n")
    if wrong := [verdict for each in rounds for verdict in each["wrong"]]:
        pytest.fail(described(wrong), pytrace=False)
    assert ran.status == 0, ran.output
    assert counts.total() >= CASES
    assert CASES / 8 < counts["must pass"] < counts.total() / 2
