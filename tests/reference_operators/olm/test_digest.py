import base64
import gzip
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from operators.olm.api import Retrying
from operators.olm.sources import LARGEST_OBJECT, Sources
from steps.digest_oracle import expected_digest

VECTORS = yaml.safe_load(Path(__file__).with_name("digest_vectors.yaml").read_text("utf-8"))
STORED = {"name": "config", "objects": [{"ref": {"name": "s", "key": "manifest"}}]}


def by_operator(phase, content):
    secret = {"immutable": True, "data": {"manifest": base64.b64encode(content).decode()}}
    object_set = {"spec": {"collisionProtection": "Prevent", "phases": [phase]}}
    return Sources(object_set, lambda key: secret).resolve()[0].digest


def by_step(phase, content):
    return expected_digest(phase, lambda ref: base64.b64encode(content).decode())


@pytest.mark.parametrize("number", range(1, 8))
@pytest.mark.parametrize("digest", [by_operator, by_step])
def test_the_real_controllers_digest_is_reproduced(digest, number):
    vector = VECTORS[number - 1]
    content = vector.get("secret", "").encode()
    assert digest(vector["phase"], content) == vector["digest"]
    assert digest(vector["phase"], gzip.compress(content)) == vector["digest"]


scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from([1e-6, 9.9e-7, 1e20, 1e21, -0.0, 120.0])
    | st.text()
)
documents = st.dictionaries(st.text(), scalars | st.lists(scalars), min_size=1)


@settings(derandomize=True, database=None, deadline=None)
@given(documents)
def test_operator_and_step_agree_on_any_object(document):
    content = json.dumps(document).encode()
    for phase in (STORED, {"name": "config", "objects": [{"object": document}]}):
        assert by_operator(phase, content) == by_step(phase, content)


@pytest.mark.parametrize(
    "content",
    [b"kind: ConfigMap", b"[]", b"\x1f\x8bbroken", gzip.compress(b"{}" + b" " * LARGEST_OBJECT)],
    ids=["yaml", "list", "broken gzip", "too large"],
)
def test_unreadable_content_is_retried(content):
    with pytest.raises(Retrying, match='unmarshaling object from key "manifest"'):
        by_operator(STORED, content)
