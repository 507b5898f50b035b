import errno
from pathlib import Path

import pytest

import guided
from guided.errors import GuidedError, ModelError
from guided.models import pull
from guided.models.cache import create_entry


def test_a_local_file_is_used_where_it_is(tiny_gguf):
    assert pull(tiny_gguf) == pull(str(tiny_gguf)) == pull(tiny_gguf.parent) == tiny_gguf
    with pytest.raises(ModelError, match="GGUF file already"):
        pull(tiny_gguf, "q8_0")


@pytest.mark.parametrize(
    "name", ["", "model.gguf", "models/typo.gguf", "./a/b", Path("a/b"), "a/b/c", "a\0b"]
)
def test_a_missing_file_is_not_looked_for_on_the_hub(hub, name):
    with pytest.raises(ModelError, match=r"no such model|is empty"):
        pull(name)
    assert hub.requests == []


@pytest.mark.parametrize("data", [b"", b"GG", b"version https://git-lfs", b"<!DOCTYPE html>"])
def test_a_file_that_is_not_gguf(tmp_path, data):
    (tmp_path / "model.gguf").write_bytes(data)
    with pytest.raises(ModelError, match=r"model\.gguf is not a GGUF file"):
        guided.load(tmp_path / "model.gguf")


@pytest.mark.parametrize("kept", [4, 12, 100, 3000, 6000, 50_000, -64])
def test_a_truncated_file_gives_one_line_and_no_log(tmp_path, tiny_gguf, capfd, kept):
    (tmp_path / "model.gguf").write_bytes(tiny_gguf.read_bytes()[:kept])
    with pytest.raises(GuidedError, match=r"^cannot load .*model\.gguf: the file is truncated[^\n]*$"):
        guided.load(tmp_path / "model.gguf", threads=1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_cache_entry_is_whole_or_absent(tmp_path, failure):
    def write_half(path):
        path.write_text("half")
        raise failure

    with pytest.raises(type(failure)):
        create_entry(tmp_path / "entry", write_half)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}
    assert create_entry(tmp_path / "entry", lambda path: path.write_text("whole")).read_text() == "whole"


def test_the_scratch_files_of_a_killed_process_are_cleared(tmp_path):
    (tmp_path / ".partial-old").mkdir()
    (tmp_path / ".partial-old" / "entry").write_text("half")
    create_entry(tmp_path / "entry", Path.touch)
    assert not (tmp_path / ".partial-old").exists()
