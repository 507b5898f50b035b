import resource
import signal
from pathlib import Path

import pytest

from guided.models import pull
from tests.cli.running import run, started
from tests.models.tiny_llama import Checkpoint


def test_it_prints_the_path_alone(hub, cache):
    hub.repos["a/tiny"] = Checkpoint().files()
    status, output, _ = run("pull", "a/tiny", "--type", "f16")
    assert status == 0
    assert Path(output.removesuffix("\n")) == cache / "repos" / "a--tiny" / "tiny-f16.gguf"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_spoils_nothing(hub, tiny_gguf, stop):
    hub.repos["a/tiny"] = Checkpoint().files()
    hub.fault = "stall"
    with started("pull", "a/tiny:f16") as process:
        assert hub.stalled.wait(60)
        process.send_signal(stop)
        output, errors = process.communicate()
    if stop == signal.SIGINT:
        assert (process.returncode, output, errors.splitlines()[-1]) == (130, b"", b"Interrupted.")
    hub.fault = None
    path = pull("a/tiny:f16")
    assert path.read_bytes() == tiny_gguf.read_bytes()
    assert not list(path.parent.glob(".partial*"))


@pytest.mark.parametrize("is_downloaded", [False, True])
def test_a_full_disk_gives_one_line_and_spoils_nothing(hub, tmp_path, tiny_gguf, is_downloaded):
    hub.repos["a/tiny"] = Checkpoint().files()
    if is_downloaded:
        pull("a/tiny:f16").unlink()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    status, output, errors = run("pull", "a/tiny:f16", preexec_fn=limit_files)
    assert (status, output) == (2, "")
    [line] = errors.splitlines()
    assert ("is the disk full?" if is_downloaded else "File too large") in line
    assert not list(tmp_path.rglob("*.gguf"))
    assert pull("a/tiny:f16").read_bytes() == tiny_gguf.read_bytes()
