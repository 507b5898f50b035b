"""Whether guessing earns back the time that it takes in Python. Beside a GPU's quick passes it may not."""

# The share of all time that may go on guessing at a loss, so that a change for the better is noticed.
_TRIAL_SHARE = 0.01
# In steps. The bounds keep a good or a bad stretch from counting long after it ended.
_MOST_DEBT, _MOST_CREDIT = 1.0, 5.0


class Payback:
    """An account that the drafts' savings pay into, and that the time spent on guessing draws from."""

    def __init__(self) -> None:
        self._credit = _MOST_CREDIT

    @property
    def allows_guessing(self) -> bool:
        return self._credit >= 0

    def observe(self, *, saved: float, spent: float, step: float) -> None:
        """Record, in seconds, what guessing saved and took in one step of the loop."""
        profit = (saved - spent) / max(step, 1e-9)
        self._credit = min(max(self._credit + profit + _TRIAL_SHARE, -_MOST_DEBT), _MOST_CREDIT)
