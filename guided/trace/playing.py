"""Playing a trace again."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from guided.constraint import Replay, Vocabulary, replay
from guided.errors import VocabularyError
from guided.grammar import Grammar

if TYPE_CHECKING:
    from guided.trace.trace import Trace


def replay_trace(trace: Trace, grammar: Any, vocabulary: Vocabulary | None) -> Replay:
    if vocabulary is not None:
        _check_is_recorded_vocabulary(trace, vocabulary)
    # Another grammar or tokenizer forces other tokens, which is no fault of the run.
    is_exact = grammar is None and vocabulary is not None
    tokens = [trace.steps[at].token for at in trace.governed]
    outcome = replay(vocabulary or _stand_in(trace), _grammar(trace, grammar), tokens)
    if failure := outcome.failure:
        is_excused = {"non_canonical": not is_exact, "incomplete": _was_cut_off(trace)}
        if is_excused.get(failure.kind):
            return replace(outcome, tokens=tokens, failure=None)
        return replace(outcome, failure=replace(failure, index=trace.governed.start + failure.index))
    return outcome


def _grammar(trace: Trace, edited: Any) -> Grammar[Any] | None:
    if edited is None:
        return None if trace.grammar is None else Grammar.from_dict(trace.grammar)
    return edited if isinstance(edited, Grammar) else Grammar.json_schema(edited, **trace.schema_options)


def _was_cut_off(trace: Trace) -> bool:
    if trace.governed.stop < len(trace.steps):
        return False
    stops = trace.options.get("stop")
    met_a_stop = isinstance(stops, list | tuple) and any(str(stop) in trace.text for stop in stops)
    return met_a_stop or trace.finish_reason not in ("stop", "closed", "tool_calls")


def _check_is_recorded_vocabulary(trace: Trace, vocabulary: Vocabulary) -> None:
    recorded = trace.vocabulary
    if vocabulary.fingerprint != recorded.fingerprint:
        raise VocabularyError(
            f"the trace was recorded with a different vocabulary: {recorded.size} tokens with fingerprint "
            f"{recorded.fingerprint}, not {len(vocabulary)} with {vocabulary.fingerprint}"
        )


def _stand_in(trace: Trace) -> Vocabulary:
    """The recorded tokens under their own ids, and after all of the model's ids each single byte."""
    recorded = trace.vocabulary
    pieces = [b""] * recorded.size
    for step in trace.steps:
        pieces[step.token] = step.data
    for token, name in recorded.names.items():
        pieces[token] = name.encode()
    known = {piece for token, piece in enumerate(pieces) if piece and token not in recorded.names}
    pieces += [bytes([byte]) for byte in range(256) if bytes([byte]) not in known]
    return Vocabulary(pieces, eos=recorded.ends, markers=recorded.names)
