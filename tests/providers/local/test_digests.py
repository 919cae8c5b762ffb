"""A cached digest must never hide a change of the operator's code."""

import hashlib
import os
import time
from unittest import mock

import pytest

from gherkube.providers.local import digests
from gherkube.providers.local.digests import MIN_CACHED_BYTES, file_digest

OLD, NEW = (letter * MIN_CACHED_BYTES for letter in (b"a", b"b"))


@pytest.fixture
def binary(tmp_path):
    (tmp_path / "manager").write_bytes(OLD)
    return tmp_path / "manager"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", -1)


def test_an_unchanged_file_is_read_once(binary, cache, settled):
    with mock.patch.object(hashlib, "file_digest", wraps=hashlib.file_digest) as reading:
        found = {file_digest(binary, cache) for _ in range(3)}
    assert found == {hashlib.sha256(OLD).digest()}
    assert reading.call_count == 1


def test_a_change_that_keeps_size_and_time_is_noticed(binary, cache, settled):
    file_digest(binary, cache)
    before = binary.stat()
    time.sleep(0.05)  # past a tick of the file system's clock
    binary.write_bytes(NEW)
    os.utime(binary, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file_digest(binary, cache) == hashlib.sha256(NEW).digest()


def test_a_file_that_has_just_changed_is_not_cached(binary, cache, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 900)
    assert file_digest(binary, cache) == hashlib.sha256(OLD).digest()
    assert not cache.exists()


def test_an_empty_entry_is_no_digest(binary, cache, settled):
    file_digest(binary, cache)
    (entry,) = cache.iterdir()
    entry.write_bytes(b"")
    assert file_digest(binary, cache) == hashlib.sha256(OLD).digest()


def test_a_cache_that_cannot_be_written_changes_nothing(binary, cache, settled):
    cache.touch()
    assert file_digest(binary, cache) == hashlib.sha256(OLD).digest()
