"""Logit processors and the sampler: NumPy rows in, a token out."""

from guided.sampling.bias import LoadLogits, LogitBias, SaveLogits
from guided.sampling.dry import Dry
from guided.sampling.filters import BanText, TokenFilter
from guided.sampling.options import SamplingOptions
from guided.sampling.penalties import Penalties
from guided.sampling.processor import LogitProcessor
from guided.sampling.rows import log_probabilities
from guided.sampling.sampler import Choice, Sampler

__all__ = [
    "BanText",
    "Choice",
    "Dry",
    "LoadLogits",
    "LogitBias",
    "LogitProcessor",
    "Penalties",
    "Sampler",
    "SamplingOptions",
    "SaveLogits",
    "TokenFilter",
    "log_probabilities",
]
