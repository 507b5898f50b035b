"""The probability of each of several whole answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from guided.constraint import Vocabulary
from guided.engine.drafts import Guess
from guided.engine.job import Job
from guided.sampling import log_probabilities
from guided.sampling.rows import Logits


@dataclass
class _Node:
    """A prefix of some answers, and the log-probabilities of its last token and of ending after it."""

    children: dict[int, _Node] = field(default_factory=dict)
    log_arrival: float = 0.0
    log_end: float = 0.0
    has_job: bool = False


class _Branch(Job):
    """Feeds one answer, and reads the rows of those prefixes that no other answer reads."""

    def __init__(self, tokens: list[int], nodes: list[_Node], ends: list[int]) -> None:
        super().__init__(tokens, wanted=len(tokens) - len(nodes))
        self._nodes = iter(nodes)
        self._ends = ends

    def read(self, rows: Sequence[Logits], draft: Sequence[Guess]) -> int:
        for row in rows:
            node, logs = next(self._nodes), log_probabilities(row)
            node.log_end = float(np.logaddexp.reduce(logs[self._ends]))
            for token, child in node.children.items():
                child.log_arrival = float(logs[token])
        self.wanted += len(rows)
        if self.wanted == len(self.tokens):
            self.ended.set_result(None)
        return len(rows)


class Scoring:
    """Scores answers as a tree, so that each shared prefix is read once."""

    def __init__(self, vocabulary: Vocabulary, prompt: list[int], answers: Sequence[list[int]]) -> None:
        self._prompt = prompt
        self._answers = answers
        self._ends = sorted(vocabulary.eos_tokens)
        root = _Node()
        self._paths = [[root] for _ in answers]
        for answer, path in zip(answers, self._paths, strict=True):
            for token in answer:
                path.append(path[-1].children.setdefault(token, _Node()))

    def jobs(self) -> Iterator[Job]:
        # In reverse order an answer comes before its own prefixes, and next to those that share most with it.
        for answer, path in sorted(zip(self._answers, self._paths, strict=True), key=_tokens, reverse=True):
            if nodes := [node for node in path if not node.has_job]:
                for node in nodes:
                    node.has_job = True
                yield _Branch(self._prompt + answer, nodes, self._ends)

    def probabilities(self) -> list[float]:
        """Once every job has ended: the chance of each answer and then an end, scaled to sum to 1."""
        logs = np.array([sum(node.log_arrival for node in path) + path[-1].log_end for path in self._paths])
        return list(map(float, np.exp(logs - np.logaddexp.reduce(logs))))


def _tokens(entry: tuple[list[int], list[_Node]]) -> list[int]:
    return entry[0]
