"""A logits processor for llama-cpp-python's own `Llama` class."""

import logging
from functools import partial
from typing import Any

import numpy as np

from guided.cache import cached_for
from guided.constraint import Vocabulary
from guided.errors import RequestError
from guided.integrations.follower import Follower, TokenRows
from guided.sampling.rows import Logits

logger = logging.getLogger(__name__)


class LlamaProcessor:
    """Holds a `Llama` to a grammar: `llama.create_completion(..., logits_processor=[processor])`.

    Give the text to `parse`: `Llama` lets no exception out of a processor, so that is where one surfaces.
    It serves one call at a time, and any number in a row.
    """

    def __init__(self, llama: Any, grammar: Any) -> None:
        if getattr(llama, "draft_model", None) is not None:
            raise RequestError("a Llama with a draft_model shows its processors tokens that it may take back")
        read = partial(Vocabulary.from_llama, llama)  # it refuses whatever is no Llama
        vocabulary = cached_for(llama, Vocabulary, read) if hasattr(llama, "model_path") else read()
        self._end = vocabulary.eos
        self._follower = Follower(vocabulary, grammar)
        self._error: BaseException | None = None

    def __call__(self, input_ids: TokenRows, scores: Logits) -> Logits:
        if self._error is None:
            try:
                self._follower.follow(input_ids[np.newaxis])
                self._follower.rows[0].mask().apply(scores)
                return scores
            except BaseException as error:  # Ctrl-C too: `Llama` would drop it, and sample with no mask
                self._error = error
        logger.error("Ending the text early: %r", self._error)
        scores.fill(-np.inf)
        scores[self._end] = 0
        return scores

    def parse(self, text: str) -> Any:
        """The value of the last call's text, checked against the original schema; or what went wrong."""
        if (error := self._error) is not None:
            self.reset()
            raise error
        if not self._follower.rows:
            raise RequestError("this processor has not run: pass logits_processor=[processor] to the Llama")
        [row] = self._follower.rows
        # The processor never sees the last token. If it was an end, the text has nothing more than it saw.
        return row.value(text, text == row.text and row.can_stop)

    def reset(self) -> None:
        """Forget any error, and take the next input for a new prompt, whatever it starts with."""
        self._error = None
        self._follower.reset()
