import codecs
import os

import pytest

from gherkube.documents.text import MAX_FILE_BYTES, read_text
from gherkube.errors import InputError

TEXT = "a: 1\ngreeting: Grüße 🌱\n"


@pytest.mark.parametrize("mark", ["\ufeff", ""], ids=["BOM", "no BOM"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_files_read_as_the_clean_one(tmp_path, encoding, line_end, mark):
    file = tmp_path / "é a.yaml"
    file.write_bytes((mark + TEXT.replace("\n", line_end)).encode(encoding))
    assert read_text(file) == TEXT


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b"a: 1\nb: \0", 2, "zero bytes"),
        (codecs.BOM_UTF8 + b"a\n\n\xfc", 3, "not valid UTF-8"),
        ("a: 1\r\nb: Grüße\r\n".encode("cp1252"), 2, "Windows-1252"),
        (codecs.BOM_UTF16_LE + "a\nb\nc".encode("utf-16-le")[:-1], 3, "not valid UTF-16"),
    ],
)
def test_other_encodings_name_cause_line_and_fix(tmp_path, data, line, cause):
    file = tmp_path / "a.yaml"
    file.write_bytes(data)
    with pytest.raises(InputError, match=f"a.yaml:{line}: .*{cause}.*Save it as UTF-8"):
        read_text(file)


def test_paths_that_are_no_file(tmp_path):
    (tmp_path / "widget.yaml").touch()
    with pytest.raises(InputError, match=r'no such file. Did you mean "widget.yaml"'):
        read_text(tmp_path / "widgit.yaml")
    with pytest.raises(InputError, match="is a directory"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path / "widget.yaml" / "below")


def test_a_file_past_the_limit_is_refused(tmp_path):
    file = tmp_path / "large.yaml"
    file.touch()
    os.truncate(file, MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        read_text(file)
