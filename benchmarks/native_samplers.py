"""llama.cpp's own samplers on NumPy rows: the peer of a benchmark, and the tests' oracle."""

import ctypes

import llama_cpp
import numpy as np

CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


def dry(model, multiplier, base, allowed_length, last_n, breakers):
    strings = (ctypes.c_char_p * len(breakers))(*(breaker.encode() for breaker in breakers))
    vocabulary = llama_cpp.llama_model_get_vocab(model.pointer)
    return llama_cpp.llama_sampler_init_dry(
        vocabulary, multiplier, base, allowed_length, last_n, strings, len(breakers)
    )


class NativeChain:
    """Owns the given native samplers and runs them in order."""

    def __init__(self, size, *samplers):
        self._chain = llama_cpp.llama_sampler_chain_init(llama_cpp.llama_sampler_chain_default_params())
        for sampler in samplers:
            llama_cpp.llama_sampler_chain_add(self._chain, sampler)
        self._candidates = np.zeros(size, CANDIDATE)
        self._ids = np.arange(size, dtype=np.int32)
        self._data = self._candidates.ctypes.data_as(llama_cpp.llama_token_data_p)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        llama_cpp.llama_sampler_free(self._chain)

    def fill(self, logits):
        self._candidates["id"] = self._ids
        self._candidates["logit"] = logits

    def apply(self):
        """The candidates that are left, and the index among them of the one drawn (or -1)."""
        array = llama_cpp.llama_token_data_array(self._data, len(self._ids), -1, False)
        llama_cpp.llama_sampler_apply(self._chain, ctypes.byref(array))
        return self._candidates[: array.size], array.selected

    def run(self, logits):
        self.fill(logits)
        return self.apply()[0]

    def accept(self, *tokens):
        for token in tokens:
            llama_cpp.llama_sampler_accept(self._chain, token)
