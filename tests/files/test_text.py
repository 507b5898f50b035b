import pytest

from guided.errors import InputError
from guided.files import decode, read_lines, read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end_reads_the_same(tmp_path, encoding, line_end):
    text = "naïve\n\n \nb\u2028c"
    file = tmp_path / "notes.txt"
    file.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_text(file) == text
    assert list(read_lines(file)) == [(1, "naïve"), (4, "b\u2028c")]


def test_a_byte_that_is_not_utf8_is_named_with_its_line():
    with pytest.raises(InputError, match="prompt:3: byte 0xe9 is not UTF-8"):
        decode("one\r\ntwo\r\ncafé".encode("cp1252"), "prompt")


def test_cut_off_utf16_is_refused():
    with pytest.raises(InputError, match="not text"):
        decode("text".encode("utf-16")[:-1], "prompt")


@pytest.mark.parametrize(("name", "cause"), [("missing.json", "No such file"), (".", "Is a directory")])
def test_an_unreadable_file_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"cannot read .*: {cause}"):
        read_text(tmp_path / name)
