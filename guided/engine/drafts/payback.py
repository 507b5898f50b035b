"""Whether guessing earns back the time that it takes in Python. Beside a GPU's quick passes it may not."""

from collections import deque
from statistics import median_low

# The share of all time that may go on guessing at a loss, so that a change for the better is noticed.
_TRIAL_SHARE = 0.01
# In steps. The bounds keep a good or a bad stretch from counting long after it ended.
_MOST_DEBT, _MOST_CREDIT = 1.0, 2.0
_WINDOW = 15


class Payback:
    """An account that the drafts' savings pay into, and that the time spent on guessing draws from."""

    def __init__(self) -> None:
        self._credit = _MOST_CREDIT
        self._guess_seconds = deque([0.0], maxlen=_WINDOW)

    @property
    def allows_guessing(self) -> bool:
        return self._credit >= 0

    def least_chance(self, choice_seconds: float) -> float:
        """A guess that is less likely than this takes longer to make than it is expected to save."""
        return median_low(self._guess_seconds) / choice_seconds

    def observe(self, *, guesses: int, saved: float, spent: float, step: float) -> None:
        """Record how many guesses one step of the loop made, and the seconds that they saved and took."""
        if guesses:
            self._guess_seconds.append(spent / guesses)
        profit = (saved - spent) / max(step, 1e-9)
        self._credit = min(max(self._credit + profit + _TRIAL_SHARE, -_MOST_DEBT), _MOST_CREDIT)
