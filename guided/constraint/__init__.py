"""Token masks for a grammar: `Vocabulary`, `Constraint`, `Mask`, and replay."""

from guided.constraint.constraint import Constraint
from guided.constraint.mask import Mask
from guided.constraint.replay_report import Replay
from guided.constraint.replaying import assert_replays, replay
from guided.constraint.sample_texts import sample
from guided.constraint.vocabulary import InfillTokens, Vocabulary

__all__ = ["Constraint", "InfillTokens", "Mask", "Replay", "Vocabulary", "assert_replays", "replay", "sample"]
