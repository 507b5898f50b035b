"""The backend on llama.cpp's low-level API."""

import ctypes
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

from guided.backends.cores import usable_cores
from guided.backends.llama_library import last_error, load_model
from guided.backends.protocol import Feed, MemoryFullError
from guided.constraint import Vocabulary
from guided.errors import ModelError
from guided.sampling.rows import Logits

DEFAULT_CONTEXT = 8192
_PASS_TOKENS = 512
_PASS_ROWS = 128
# From 64 tokens on, attention on a CPU works in tiles, where each token pays for the KV of every slot.
_CPU_SHARED_TOKENS = 63
_NO_ROOM = 1


class LlamaBackend:
    """A GGUF model with one unified KV memory, so that slots share prefixes without copying them."""

    def __init__(
        self, path: Path, *, slots: int, threads: int | None, context: int | None, gpu_layers: int | None
    ) -> None:
        cores = usable_cores()
        threads = threads or cores
        with ExitStack() as handles, ThreadPoolExecutor(1) as beside:
            vocabulary = beside.submit(_indexed_vocabulary, path)
            handle = load_model(path, n_gpu_layers=-1 if gpu_layers is None else gpu_layers)
            handles.callback(handle.close)
            model = handle.pointer
            if llama_cpp.llama_model_has_encoder(model) or not llama_cpp.llama_model_has_decoder(model):
                raise ModelError(f"{path} is not a decoder-only language model")
            self.on_gpu = llama_cpp.llama_supports_gpu_offload() and gpu_layers != 0
            context = context or min(DEFAULT_CONTEXT, llama_cpp.llama_model_n_ctx_train(model))

            self._context = _new_context(model, slots, threads, context, self.on_gpu)
            handles.callback(llama_cpp.llama_free, self._context)
            self._memory: Any = llama_cpp.llama_get_memory(self._context)
            if not self._memory:
                raise ModelError(f"{path} cannot generate text: it keeps no KV memory")
            self._batch: Any = llama_cpp.llama_batch_ext_init(self._context)
            handles.callback(llama_cpp.llama_batch_ext_free, self._batch)

            self.vocabulary = vocabulary.result()
            self.slots = slots
            # llama.cpp clamps these silently, and aborts the process on a pass that is larger.
            self.context = min(context, llama_cpp.llama_n_ctx(self._context))
            self.max_pass_tokens = llama_cpp.llama_n_batch(self._context)
            self.max_pass_rows = min(_PASS_ROWS, self.max_pass_tokens)
            self.max_shared_tokens = 2 * self.context if self.on_gpu else _CPU_SHARED_TOKENS
            self.can_rewind = not (
                llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model)
            )
            self.has_idle_core = self.on_gpu or threads < cores
            self._window = llama_cpp.llama_model_n_swa(model)
            self._row: Any = ctypes.c_float * len(self.vocabulary)
            self._handles = handles.pop_all()

    def forward(self, feeds: Sequence[Feed]) -> list[Logits]:
        wanted = self._fill_batch(feeds)
        status = llama_cpp.llama_process(self._context, llama_cpp.LLAMA_PROCESS_TYPE_DECODE, self._batch)
        if status == _NO_ROOM:
            raise MemoryFullError(f"the context of {self.context} tokens is full")
        if status != 0:
            raise ModelError(f"llama.cpp's forward pass failed with code {status}: {last_error()}")
        llama_cpp.llama_synchronize(self._context)  # a GPU is still at work, even if no row is wanted
        rows: list[Any] = [llama_cpp.llama_get_logits_ith(self._context, index) for index in wanted]
        return [np.frombuffer(self._row.from_address(ctypes.addressof(r.contents)), np.float32) for r in rows]

    def _fill_batch(self, feeds: Sequence[Feed]) -> list[int]:
        batch = self._batch
        llama_cpp.llama_batch_ext_clear(batch)
        position = llama_cpp.llama_pos()
        pointer: Any = ctypes.byref(position)
        wanted = []
        for feed in feeds:
            for offset, token in enumerate(feed.tokens):
                index = llama_cpp.llama_batch_ext_add_token(batch, feed.slot, token)
                if index < 0:
                    raise ModelError(f"llama.cpp refuses token {token} for slot {feed.slot} (code {index})")
                position.value = feed.position + offset
                llama_cpp.llama_batch_ext_set_pos(batch, index, pointer)
            first = index + 1 - len(feed.tokens)
            wanted += [first + row for row in feed.rows]
        for index in wanted:
            llama_cpp.llama_batch_ext_set_output_logits(batch, index, True)
        return wanted

    def trim(self, slot: int, length: int) -> int:
        if length and llama_cpp.llama_memory_seq_rm(self._memory, slot, length, -1):
            # On a sliding-window model it "succeeds" even when the window that is left has been overwritten.
            first_needed = max(0, length - self._window) if self._window else length
            if 0 <= llama_cpp.llama_memory_seq_pos_min(self._memory, slot) <= first_needed:
                return length
        llama_cpp.llama_memory_seq_rm(self._memory, slot, -1, -1)
        return 0

    def share(self, source: int, target: int, length: int) -> int:
        self.trim(target, 0)  # the copy does not clear its destination
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, 0, length)
        return self.trim(target, length)

    def close(self) -> None:
        self._handles.close()


def _indexed_vocabulary(path: Path) -> Vocabulary:
    vocabulary = Vocabulary.from_gguf(path)
    _ = vocabulary.trie  # built while the weights load, and not during the first request
    return vocabulary


def _new_context(model: Any, slots: int, threads: int, context: int, on_gpu: bool) -> Any:
    parameters = llama_cpp.llama_context_default_params()
    parameters.n_ctx = context
    parameters.n_batch = parameters.n_ubatch = _PASS_TOKENS
    parameters.n_seq_max = slots
    parameters.n_outputs_max = max(_PASS_ROWS, slots)
    parameters.n_threads = parameters.n_threads_batch = threads
    parameters.kv_unified = True
    parameters.offload_kqv = parameters.op_offload = on_gpu
    parameters.no_perf = True
    created = llama_cpp.llama_init_from_model(model, parameters)
    if not created:
        raise ModelError(f"cannot make a context of {context} tokens for {slots} slots: {last_error()}")
    return created
