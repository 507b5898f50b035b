"""What `/metrics` reports."""

from collections.abc import Callable
from dataclasses import asdict

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from guided.engine import Model, Usage

_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 60, 150, 600)


class Metrics:
    def __init__(self, model: Model) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "guided_requests", "Requests for completions, by outcome.", ["path", "status"], registry=registry
        )
        self.duration = Histogram(
            "guided_request_seconds", "Time to a whole answer.", buckets=_SECONDS, registry=registry
        )
        self.first_output = Histogram(
            "guided_first_output_seconds", "Time to a stream's start.", buckets=_SECONDS, registry=registry
        )
        self._tokens = Counter("guided_tokens", "Tokens, as in `usage`.", ["kind"], registry=registry)
        self.watch("guided_slots", "Sequences that can run at once.", lambda: model.slots)
        self.watch("guided_slots_busy", "Sequences that are running.", lambda: model.running)
        self.watch("guided_sequences_waiting", "Sequences that are ready for a slot.", lambda: model.waiting)

    def watch(self, name: str, text: str, read: Callable[[], float]) -> None:
        Gauge(name, text, registry=self.registry).set_function(read)

    def count_tokens(self, usage: Usage) -> None:
        for name, count in asdict(usage).items():
            if name.endswith("_tokens"):
                self._tokens.labels(name.removesuffix("_tokens")).inc(count)
