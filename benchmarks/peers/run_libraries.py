"""The peers that are Python libraries on llama-cpp-python. They run in an environment of their own."""

import json
import time

import llama_cpp

from benchmarks.peers.driver import InProcessDriver
from benchmarks.peers.engines import CONTEXT, MAX_TOKENS, Answer


class Library(InProcessDriver):
    def __init__(self, engine, settings):
        super().__init__()
        self.llama = llama_cpp.Llama(
            settings.model,
            n_ctx=CONTEXT,
            n_threads=settings.threads,
            n_threads_batch=settings.threads,
            flash_attn=settings.flash_attention,
            verbose=False,
        )
        self.callback(self.llama.close)

    def generate(self, question):
        raise NotImplementedError

    def answer(self, question):
        # guidance shows no tokens while it runs, so time the pass that reads the prompt's last token.
        prompt_pass = self.passes() + (len(question.tokens) - 1) // self.llama.n_batch
        start = time.perf_counter()
        text = self.generate(question)
        return Answer(text, self.pass_ends[min(prompt_pass, self.passes() - 1)] - start)


class LlamaCppPython(Library):
    def generate(self, question):
        grammar = llama_cpp.LlamaGrammar.from_json_schema(json.dumps(question.schema), verbose=False)
        completion = self.llama(question.tokens, grammar=grammar, temperature=0, max_tokens=MAX_TOKENS)
        return completion["choices"][0]["text"]


class Guidance(Library):
    """With fast-forward tokens, and without its display and monitor."""

    def __init__(self, engine, settings):
        import guidance

        super().__init__(engine, settings)
        self._json = guidance.json
        self._model = guidance.models.LlamaCpp(self.llama, echo=False, enable_monitoring=False)

    def generate(self, question):
        schema = without_extra_keys(question.schema)
        grammar = self._json("answer", schema=schema, temperature=0, max_tokens=MAX_TOKENS)
        return (self._model + question.chat + grammar)["answer"]


class Outlines(Library):
    """On llguidance: the default backend builds an index of the whole vocabulary for each new schema."""

    def __init__(self, engine, settings):
        import outlines
        from outlines.backends import LLGuidanceBackend

        super().__init__(engine, settings)
        self._generator = outlines.Generator
        self._model = outlines.from_llamacpp(self.llama, chat_mode=False)
        self._backend = LLGuidanceBackend(self._model)  # once: it reads the vocabulary

    def generate(self, question):
        schema = json.dumps(without_extra_keys(question.schema))
        generator = self._generator(
            self._model, processor=self._backend.get_json_schema_logits_processor(schema)
        )
        # Only a stream keeps the KV prefix for the next prompt.
        return "".join(generator.stream(question.chat, temperature=0, max_tokens=MAX_TOKENS))


def without_extra_keys(schema):
    """Forbid undeclared keys, as guided and llama.cpp do by default: a small model runs away on them."""
    if not isinstance(schema, dict):
        return schema
    closed = dict(schema)
    for keyword in schema.keys() & {"properties", "patternProperties", "$defs", "definitions"}:
        closed[keyword] = {name: without_extra_keys(part) for name, part in schema[keyword].items()}
    if "items" in schema:
        closed["items"] = without_extra_keys(schema["items"])
    # Where other subschemas declare keys for the same object, closing it would forbid those.
    if "properties" in schema and not schema.keys() & {"allOf", "anyOf", "oneOf", "if", "$ref"}:
        closed.setdefault("additionalProperties", False)
    return closed
