"""A remembered digest must never hide a change of the operator's code."""

import hashlib
import os
import time
from unittest import mock

import pytest

from gherkube.providers.local import digests
from gherkube.providers.local.digests import WORTH_REMEMBERING_BYTES, file_digest

OLD, NEW = (letter * WORTH_REMEMBERING_BYTES for letter in (b"a", b"b"))


@pytest.fixture
def binary(tmp_path):
    (tmp_path / "manager").write_bytes(OLD)
    return tmp_path / "manager"


@pytest.fixture
def memory(tmp_path):
    return tmp_path / "memory"


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", -1)


def test_an_unchanged_file_is_read_once(binary, memory, settled):
    with mock.patch.object(hashlib, "file_digest", wraps=hashlib.file_digest) as reading:
        found = {file_digest(binary, memory) for _ in range(3)}
    assert found == {hashlib.sha256(OLD).digest()}
    assert reading.call_count == 1


def test_a_change_that_keeps_size_and_time_is_noticed(binary, memory, settled):
    file_digest(binary, memory)
    before = binary.stat()
    time.sleep(0.05)  # past a tick of the file system's clock
    binary.write_bytes(NEW)
    os.utime(binary, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file_digest(binary, memory) == hashlib.sha256(NEW).digest()


def test_a_file_that_has_just_changed_is_not_remembered(binary, memory, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 900)
    assert file_digest(binary, memory) == hashlib.sha256(OLD).digest()
    assert not memory.exists()


def test_an_empty_note_is_no_digest(binary, memory, settled):
    file_digest(binary, memory)
    (note,) = memory.iterdir()
    note.write_bytes(b"")
    assert file_digest(binary, memory) == hashlib.sha256(OLD).digest()


def test_a_memory_that_cannot_be_written_changes_nothing(binary, memory, settled):
    memory.touch()
    assert file_digest(binary, memory) == hashlib.sha256(OLD).digest()
