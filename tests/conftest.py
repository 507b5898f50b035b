import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Some tests call the hub's client or transformers directly, and those overflow on a huge timeout.
for name in os.environ.keys() & {"HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"}:
    os.environ[name] = str(min(int(os.environ[name]), 3600))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of outside data that docs/development.md describes."""
    if "GUIDED_CORPORA" not in os.environ:
        pytest.skip("GUIDED_CORPORA is not set")
    return Path(os.environ["GUIDED_CORPORA"])


@pytest.fixture(scope="session")
def model_path():
    from guided.models import pull

    return pull(TEST_MODEL)


@pytest.fixture(scope="session")
def tokenizer_json():
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(TEST_MODEL, "tokenizer.json"))


@pytest.fixture(scope="session")
def real_model(model_path):
    import guided

    with guided.load(model_path) as model:
        yield model
