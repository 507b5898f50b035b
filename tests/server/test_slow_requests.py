import time

from guided.engine import fairness
from guided.engine.sequence import Generation
from guided.server import Settings
from tests.server.harness import error_of, serving


def test_a_backtracking_pattern_in_a_guard_fails_its_request_early(served):
    word = {"type": "string", "pattern": "^[a-z]{50}$", "not": {"pattern": r"^(([a-z]+)+)+\1\d$"}}
    error = error_of(served.chat(json_schema=word, temperature=1, seed=1))
    assert error["param"] == "json_schema"
    assert "backtracks past the limit of 0.25 s" in error["message"]


def test_a_request_that_is_slow_at_every_token_is_ended(monkeypatch):
    read = Generation.read

    def read_slowly(self, *arguments):
        time.sleep(fairness._TURN_SECONDS * 1.1)
        return read(self, *arguments)

    with serving(Settings(grammar_seconds=1)) as served:
        monkeypatch.setattr(Generation, "read", read_slowly)
        assert len(served.content(guided_regex="[a-z]{2}")) == 2
        error = error_of(served.chat(guided_regex="[a-z]{99}"))
        assert (error["param"], error["code"]) == ("guided_regex", "invalid_grammar")
        assert "too long for each token" in error["message"]
