import numpy as np
import pytest

from guided.constraint import Constraint, Vocabulary
from guided.sampling import Sampler, SamplingOptions


@pytest.fixture(scope="session")
def byte_vocabulary():
    return Vocabulary.of_bytes()


@pytest.fixture
def mask_of(byte_vocabulary):
    """The first mask of a grammar on the byte vocabulary; free text by default."""
    return lambda grammar=None: Constraint(byte_vocabulary, grammar, fast_forward=False).compute_mask()


@pytest.fixture
def sampler_of(byte_vocabulary):
    return lambda prompt=b"", **options: Sampler(SamplingOptions(**options), byte_vocabulary, list(prompt))


@pytest.fixture
def row_of(byte_vocabulary):
    """Logits of 0, but for the letters given."""

    def build(**logits):
        row = np.zeros(len(byte_vocabulary), dtype=np.float32)
        row[[ord(letter) for letter in logits]] = list(logits.values())
        return row

    return build
