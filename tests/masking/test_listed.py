"""The Secrets that a cluster had before the run are masked like any other."""

import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gherkube.files import ClusterFiles
from gherkube.masking.encodings import encodings_of
from gherkube.masking.masker import Masker
from gherkube.masking.pattern_files import learn_listing, load_patterns


def b64(value):
    return base64.b64encode(value).decode()


def secret(name, value):
    return {"metadata": {"name": name, "namespace": "theirs"}, "data": {"key": b64(value)}}


@pytest.mark.parametrize("others", [0, 50])
@settings(deadline=None, max_examples=50)
@given(value=st.binary(min_size=1) | st.text(min_size=1).map(str.encode))
def test_each_form_is_masked_as_if_it_had_been_learnt_at_once(value, others):
    for form in encodings_of(value):
        at_once, listed = Masker(), Masker()
        for each in [value, *(b"%d of the others" % number for number in range(others))]:
            at_once.learn_value(b64(each), encoded=True, key="key")
            listed.learn_listed("key", b64(each))
        for text in (f"a {form} b", form[:40]):
            assert listed.text(text) == at_once.text(text)


def test_another_process_masks_them_and_a_later_run_adds_no_file(tmp_path):
    files, pages = ClusterFiles(tmp_path), [[secret("a", b"first-value")], [secret("b", b"p1n!")]]
    for run in ("one", "two"):
        learn_listing(Masker(), pages, files, run)
    learn_listing(Masker(), [[secret("c", b"later-value")]], files, "three")
    assert len(list(tmp_path.glob("listing.*"))) == 2

    masker, text = Masker(), "first-value p1n! later-value"
    load_patterns(masker, files, "two")
    for_logs = masker.copy()
    load_patterns(for_logs, files)
    assert for_logs.text(text).count("<secret: ") == 3
    assert masker.text(text).count("<secret: ") == 2
    assert masker.text(text).endswith("later-value")
