"""The log-odds that each sign starts from."""

from collections.abc import Hashable

PRIOR_WEIGHTS: dict[Hashable, float] = {}
