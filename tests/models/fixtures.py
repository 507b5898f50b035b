"""Fixtures for the tests of models, jobs and commands."""

import pytest

from guided.models.convert import convert
from tests.models.mock_hub import MockHub
from tests.models.tiny_llama import Checkpoint


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    folder = Checkpoint().save(tmp_path_factory.mktemp("tiny"))
    convert(folder, folder / "tiny.gguf", "f16", "tiny")
    return folder / "tiny.gguf"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GUIDED_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def hub(tmp_path, cache, monkeypatch):
    """A hub on loopback and empty caches, for this process and its children. It is sent no token."""
    from huggingface_hub import constants, file_download, hf_api

    with MockHub() as mock:
        settings = {
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
        monkeypatch.setenv("HF_ENDPOINT", mock.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", mock.url)
        template = mock.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hf_api.api, "endpoint", mock.url)
        monkeypatch.setattr(file_download, "time", mock.impatient_clock)
        yield mock
