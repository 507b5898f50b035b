"""Batching, prefix reuse and failure, as the backend sees them."""

import threading
import time

import pytest

from guided import Constraint, Grammar, Model, Request
from guided.backends.scripted import ScriptedBackend
from guided.errors import ModelError
from guided.sampling import LogitProcessor

LETTERS = Grammar.regex("[a-z]{40}")


class Recording(ScriptedBackend):
    """Keeps each pass's feeds, and holds passes back until `gate` is set."""

    def __init__(self, **options):
        super().__init__(**options)
        self.feeds, self.gate = [], threading.Event()
        self.gate.set()

    def forward(self, feeds):
        self.gate.wait()
        self.feeds.append(feeds)
        return super().forward(feeds)


def start_together(model, backend, requests):
    backend.gate.clear()
    streams = [model.stream(request) for request in requests]
    backend.gate.set()
    return [stream.result() for stream in streams]


def plain(prompt, grammar=LETTERS, **options):
    return Request(prompt, grammar, raw=True, drafts=False, **options)


def test_eight_requests_share_their_passes():
    backend = Recording()
    with Model(backend) as model:
        start_together(model, backend, [plain(str(index)) for index in range(8)])
    assert backend.passes <= 41


def test_a_shared_prefix_is_computed_once_for_a_whole_batch():
    backend = Recording()
    with Model(backend) as model:
        results = start_together(model, backend, [plain("x" * 600 + str(index)) for index in range(8)])
    assert backend.tokens_fed == 600 + 8 * 40
    assert [result.usage.cached_tokens for result in results] == [0] + [600] * 7


def test_a_later_turn_feeds_only_what_is_new():
    backend = Recording()
    with Model(backend) as model:
        first = model.generate(plain("y" * 600))
        model.generate(plain("something else in between"))
        second = model.generate(plain("y" * 600 + first.text + "?"))
    assert second.usage.cached_tokens == 600 + 39


def test_forced_tokens_go_into_the_next_pass_without_logits():
    backend = Recording()
    with Model(backend) as model:
        result = model.generate(plain("p", Grammar.regex("<<[ab] is forced [ab]>>")))
    assert [(len(feed.tokens), list(feed.rows)) for (feed,) in backend.feeds] == [(3, [2]), (12, [11])]
    assert (result.usage.forced_tokens, result.usage.forward_passes) == (15, 2)


def test_a_long_prompt_does_not_starve_a_running_stream():
    backend = Recording(pass_seconds=1e-4)
    with Model(backend, clock=lambda: 0.02 * backend.passes + 0.002 * backend.tokens_fed) as model:
        running = model.stream(plain("p", Grammar.regex("[a-z]{3000}"), max_tokens=3000))
        for _ in range(5):
            next(running)
        model.generate(plain("z" * 2000, max_tokens=1))
        running.cancel()
    shared = [feeds for feeds in backend.feeds if any(len(feed.tokens) > 1 for feed in feeds)]
    assert len(shared) >= 10
    assert all(len(feeds) == 2 and sum(len(feed.tokens) for feed in feeds) <= 200 for feeds in shared)


def test_requests_that_outgrow_the_memory_together_take_turns():
    backend = Recording(context=100)
    with Model(backend) as model:
        together = start_together(model, backend, [plain(str(index) * 30) for index in range(4)])
        alone = [model.generate(plain(str(index) * 30)) for index in range(4)]
    assert [result.text for result in together] == [result.text for result in alone]


def test_a_failed_pass_fails_its_requests_and_the_model_goes_on():
    backend = Recording()
    with Model(backend) as model:
        expected = model.generate(plain("p")).text
        working, backend.script = backend.script, lambda tokens: 1 / 0
        with pytest.raises(ModelError, match="ZeroDivisionError"):
            model.generate(plain("p"))
        backend.script = working
        assert model.generate(plain("p")).text == expected


def test_masks_are_computed_during_the_pass(monkeypatch):
    computed, compute = threading.Semaphore(0), Constraint.compute_mask

    def announcing(constraint):
        computed.release()
        return compute(constraint)

    class WaitsForTheMask(ScriptedBackend):
        def forward(self, feeds):
            assert computed.acquire(timeout=20)
            return super().forward(feeds)

    monkeypatch.setattr(Constraint, "compute_mask", announcing)
    with Model(WaitsForTheMask(pass_seconds=1e-6)) as model:
        assert len(model.generate(plain("p")).text) == 40


def test_slow_requests_do_not_hold_up_a_quick_one():
    class Slow(LogitProcessor):
        def process(self, tokens, logits):
            time.sleep(0.15)

    with Model(ScriptedBackend()) as model:
        slow = [model.stream(plain(str(index), processors=[Slow()])) for index in range(3)]
        model.generate(plain("quick"))
        for stream in slow:
            stream.cancel()
        assert all(stream.result().usage.completion_tokens < 10 for stream in slow)
