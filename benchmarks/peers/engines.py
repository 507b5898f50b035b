"""The engines that can be compared, and what passes between the benchmark and their processes.

The peers' environment imports this file too, so it needs nothing but the standard library.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

CONTEXT = 8192
MAX_TOKENS = 320  # the longest expected record has 220, so more would only time runaways


class Engine(NamedTuple):
    driver: str
    """A class of this package, as `module.Class`."""
    slots: int = 1
    drafts: bool = False

    @property
    def is_ours(self):
        return self.driver.startswith("run_guided")

    @property
    def needs_server(self):
        return self.driver.startswith("run_server")

    @property
    def needs_environment(self):
        return self.driver.startswith("run_libraries")


ENGINES = {
    "guided": Engine("run_guided.Guided", drafts=True),
    "guided-no-drafts": Engine("run_guided.Guided"),
    "llama-server": Engine("run_server.LlamaServer"),
    "llama-server-ngram": Engine("run_server.LlamaServer", drafts=True),
    "guidance": Engine("run_libraries.Guidance"),
    "outlines": Engine("run_libraries.Outlines"),
    "llama-cpp-python": Engine("run_libraries.LlamaCppPython"),
    "guided-8": Engine("run_guided.Guided", slots=8, drafts=True),
    "guided-8-no-drafts": Engine("run_guided.Guided", slots=8),
    "llama-server-8": Engine("run_server.LlamaServer", slots=8),
    "llama-server-8-ngram": Engine("run_server.LlamaServer", slots=8, drafts=True),
}


class Question(NamedTuple):
    """`chat` is `prompt` inside the model's chat template, and `tokens` is `chat` tokenised."""

    prompt: str
    chat: str
    tokens: list[int]
    schema: dict


class Answer(NamedTuple):
    text: str = ""
    first_token: float | None = None
    """Seconds until the model had chosen a token; text that the grammar forces does not count."""
    error: str | None = None


@dataclass(frozen=True)
class Settings:
    model: str
    weights: str
    threads: int
    flash_attention: bool = True
    server: str | None = None
    server_arguments: list[str] = field(default_factory=list)
