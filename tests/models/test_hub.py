from concurrent.futures import ThreadPoolExecutor

import pytest

from guided.errors import ModelError
from guided.models import pull
from tests.models.tiny_llama import Checkpoint

QUANTS = {f"m-{kind}.gguf": b"GGUF" + kind.encode() for kind in ("Q2_K", "Q4_K_M", "Q8_0", "fp16")}


@pytest.mark.parametrize(
    ("name", "weight_type", "file"),
    [
        ("a/m", None, "m-Q4_K_M.gguf"),
        ("a/m:Q8_0", None, "m-Q8_0.gguf"),
        ("a/m:q2_k", None, "m-Q2_K.gguf"),
        ("a/m", "f16", "m-fp16.gguf"),
        ("a/m:m-Q8_0.gguf", None, "m-Q8_0.gguf"),
    ],
)
def test_only_the_chosen_file_is_fetched(hub, name, weight_type, file):
    hub.repos["a/m"] = QUANTS | {"mmproj-m-Q8_0.gguf": b"GGUF", "README.md": b""}
    assert pull(name, weight_type).read_bytes() == QUANTS[file]
    assert hub.downloads == [file]


@pytest.mark.parametrize("setting", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_a_huge_timeout_does_not_break_a_download(hub, monkeypatch, setting):
    monkeypatch.setattr(f"huggingface_hub.constants.{setting}", 10**10)
    hub.repos["a/m"] = QUANTS
    assert pull("a/m:Q8_0").read_bytes() == QUANTS["m-Q8_0.gguf"]


def test_all_parts_of_a_split_model_lie_side_by_side(hub):
    parts = [f"Q8_0/m-Q8_0-0000{part}-of-00002.gguf" for part in (1, 2)]
    hub.repos["a/m"] = {part: part.encode() for part in parts}
    first = pull("a/m")
    assert sorted(f"Q8_0/{path.name}" for path in first.parent.iterdir()) == parts
    assert parts[0].endswith(first.name)


def test_what_was_fetched_needs_no_network(hub):
    hub.repos = {"a/m": QUANTS, "a/tiny": Checkpoint().files()}
    paths = [pull("a/m:Q8_0"), pull("a/tiny:f16")]
    hub.requests.clear()
    assert [pull("a/m:Q8_0"), pull("a/tiny:f16")] == paths
    assert pull("a/tiny:bf16").name == "tiny-bf16.gguf"
    assert hub.requests == []


def test_another_tools_download_is_found_when_the_hub_is_down(hub):
    from huggingface_hub import hf_hub_download

    hub.repos["a/m"] = QUANTS
    fetched = hf_hub_download("a/m", "m-Q8_0.gguf")
    hub.is_down = True
    assert str(pull("a/m")) == fetched
    with pytest.raises(ModelError, match="cannot download a/m"):
        pull("a/m:Q2_K")


def test_a_model_is_converted_once_by_concurrent_callers(hub):
    hub.repos["a/tiny"] = Checkpoint().files()
    with ThreadPoolExecutor(3) as pool:
        stamps = set(pool.map(lambda _: pull("a/tiny:f16").stat().st_mtime_ns, range(3)))
    assert len(stamps) == 1
    assert hub.downloads.count("model.safetensors") == 1


def test_an_unconvertible_model_is_refused_before_its_weights_are_fetched(hub):
    checkpoint = Checkpoint()
    checkpoint.config["model_type"] = "gemma"
    hub.repos["a/tiny"] = checkpoint.files()
    with pytest.raises(ModelError, match="tiny-GGUF"):
        pull("a/tiny")
    assert "model.safetensors" not in hub.downloads


@pytest.mark.parametrize(
    ("name", "weight_type", "message"),
    [
        ("a/nothing", None, "no such model"),
        ("a/gated", None, "is gated"),
        ("a/m:Q6_K", None, "has no Q6_K; choose from: F16, Q2_K, Q4_K_M, Q8_0"),
        ("a/m:Q8_0", "f16", "two weight types"),
        ("a/empty", None, "holds no GGUF model"),
    ],
)
def test_refusals_name_the_cause(hub, name, weight_type, message):
    hub.repos = {"a/m": QUANTS, "a/gated": QUANTS, "a/empty": {"README.md": b""}}
    hub.gated.add("a/gated")
    with pytest.raises(ModelError, match=message):
        pull(name, weight_type)


@pytest.mark.parametrize("name", ["a/m", "a/tiny:f16"])
def test_a_broken_connection_gives_one_line_and_spoils_nothing(hub, tmp_path, tiny_gguf, capfd, name):
    hub.repos = {"a/m": {"m.gguf": tiny_gguf.read_bytes()}, "a/tiny": Checkpoint().files()}
    hub.fault = "cut"
    with pytest.raises(ModelError, match=r"^cannot download a/[^\n]+$"):
        pull(name)
    assert "Error while downloading" not in capfd.readouterr().err
    assert not list(tmp_path.rglob("*.gguf"))
    hub.fault = None
    assert pull(name).read_bytes() == tiny_gguf.read_bytes()
