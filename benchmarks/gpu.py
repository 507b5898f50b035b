"""For a CUDA or Metal build: layers offloaded, the cost of a pass, drafts, and the mask behind the pass.

python -m benchmarks.gpu MODEL.gguf
python -m benchmarks.gpu --random-weights VOCABULARY.gguf
"""

import argparse
import logging
import tempfile
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter

import gguf
import numpy as np

from benchmarks.mask_overlap import report_overlap
from benchmarks.peers.workloads import read_workload
from guided import Model, Request
from guided.backends.llama import LlamaBackend
from guided.backends.protocol import Feed

# The shape of Llama 3.2 1B.
LAYERS, WIDTH, FEED_FORWARD, HEADS, KV_HEADS = 16, 2048, 8192, 32, 8
CONTEXT_TOKENS = 200


def write_random_model(vocabulary_path, target):
    fields = gguf.GGUFReader(vocabulary_path).fields
    writer = gguf.GGUFWriter(target, "llama")
    for name, field in fields.items():
        if name.startswith("tokenizer."):
            writer.add_key_value(name, field.contents(), field.types[0], field.types[-1])
    writer.add_context_length(8192)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)

    tokens = len(fields["tokenizer.ggml.tokens"].data)
    numbers = (0.02 * np.random.default_rng(0).standard_normal(tokens * WIDTH, np.float32)).astype(np.float16)
    kv_width = WIDTH // HEADS * KV_HEADS
    shapes = {"attn_q": WIDTH, "attn_k": kv_width, "attn_v": kv_width, "attn_output": WIDTH}
    shapes |= {"ffn_gate": FEED_FORWARD, "ffn_up": FEED_FORWARD}
    writer.add_tensor("token_embd.weight", numbers.reshape(tokens, WIDTH))
    writer.add_tensor("output_norm.weight", np.ones(WIDTH, np.float32))
    for layer in range(LAYERS):
        for name, rows in shapes.items():
            writer.add_tensor(f"blk.{layer}.{name}.weight", numbers[: rows * WIDTH].reshape(rows, WIDTH))
        writer.add_tensor(f"blk.{layer}.ffn_down.weight", numbers[: WIDTH * FEED_FORWARD].reshape(WIDTH, -1))
        for name in ("attn_norm", "ffn_norm"):
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def report_costs(backend):
    backend.forward([Feed(0, 0, [500] * CONTEXT_TOKENS, [])])
    print(f"ms a pass, with logits for every token, after {CONTEXT_TOKENS} tokens:")
    for size in (1, 2, 4, 8, 16, 32, 64):
        times = []
        for _ in range(9):
            backend.trim(0, CONTEXT_TOKENS)
            started = perf_counter()
            backend.forward([Feed(0, CONTEXT_TOKENS, [500] * size, range(size))])
            times.append(perf_counter() - started)
        print(f"{size:4} tokens: {1e3 * median(times):.2f}")
    backend.trim(0, 0)


def report_drafts(load, repeats=3):
    """With random weights this is the worst case, since nothing is copied from the prompt."""
    rows = read_workload("emails+receipts", "held-out")
    for slots in (1, 8):
        times = {True: [], False: []}
        for _, drafts in product(range(repeats), times):
            options = {"max_tokens": 100, "close": True, "temperature": 0.0, "drafts": drafts}
            requests = [Request(row["prompt"], row["schema"], **options) for row in rows]
            with Model(load(slots)) as model:  # a new one has no earlier results to guess from
                started = perf_counter()
                tokens = sum(result.usage.completion_tokens for result in model.map(requests))
                times[drafts].append(1e3 * (perf_counter() - started) / tokens)
        on, off = map(median, times.values())
        print(f"{slots} at once: {on:.2f} ms a token with drafts, {off:.2f} without", flush=True)


def show_offloading():
    handler = logging.StreamHandler()
    handler.addFilter(
        lambda record: "offloaded" in record.getMessage() or "using device" in record.getMessage()
    )
    log = logging.getLogger("guided.llama")
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gguf", type=Path)
    parser.add_argument("--random-weights", action="store_true", help="take only the file's vocabulary")
    arguments = parser.parse_args()
    show_offloading()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.gguf
        if arguments.random_weights:
            write_random_model(arguments.gguf, path := Path(folder, "random.gguf"))

        def load(slots):
            return LlamaBackend(path, slots=slots, threads=None, context=None, gpu_layers=None)

        backend = load(8)
        print(f"on a GPU: {backend.on_gpu}")
        report_costs(backend)
        report_overlap(backend, repeats=3)
        report_drafts(load)
