"""All the slow or fallible work before a generation. It runs on the caller's thread, and stalls nobody."""

from dataclasses import dataclass, replace
from typing import Any

from guided.constraint import Constraint
from guided.engine.drafts import Drafting
from guided.engine.outbox import Outbox
from guided.engine.prompts import Prompter
from guided.engine.request import Request
from guided.engine.sequence import Generation
from guided.engine.tools import CallFormat, Tool, call_grammar, checked_tools, offered_tools
from guided.engine.turn import Outline
from guided.grammar import Grammar
from guided.trace import ALTERNATIVES, check_writable


@dataclass(frozen=True)
class Prepared[T]:
    request: Request[T]
    generation: Generation
    grammar: Grammar[T] | None
    tools: list[Tool]
    form: CallFormat | None
    call_grammar: Grammar[Any] | None


def prepare[T](request: Request[T], prompter: Prompter, drafting: Drafting | None) -> Prepared[T]:
    if request.trace is not None:
        check_writable(request.trace)
    vocabulary, grammar = prompter.vocabulary, request.resolve_grammar()
    prompt, tags, form = prompter.encode(request)
    if tags and grammar and grammar.kind in ("lark", "gbnf", "regex") and tags.closer in grammar.source:
        tags = None  # the grammar spells out the reasoning itself
    max_tokens = min(request.max_tokens, prompter.context - len(prompt))
    tools = offered_tools(checked_tools(request.tools), request.tool_choice)
    calls = call_grammar(tools, form, request.schema_options) if form and tools else None
    must_call = request.tool_choice not in ("auto", "none")

    def constraint_for(source: Grammar[Any] | None) -> Constraint:
        return Constraint(vocabulary, source, budget=max_tokens if request.close else None)

    turn = None
    if tags or form:
        turn = Outline(
            vocabulary=vocabulary,
            max_tokens=max_tokens,
            close=request.close,
            tags=tags,
            is_reasoning=tags is not None and tags.are_open(vocabulary, prompt),
            reasoning_budget=max_tokens // 2
            if request.reasoning_budget is None
            else request.reasoning_budget,
            answer=constraint_for(grammar) if grammar and not must_call else None,
            form=form,
            call=constraint_for(calls) if calls else None,
            must_call=must_call,
            may_call_again=request.parallel_tool_calls and isinstance(request.tool_choice, str),
        ).start()
    constraint = Constraint.over(vocabulary, turn) if turn else constraint_for(grammar)
    drafter = None
    if drafting and request.drafts:
        drafter = drafting.drafter(prompt, calls or grammar, is_greedy=request.temperature == 0)
    generation = Generation(
        _sampled(request), prompt, constraint, drafter, max_tokens, Outbox(request.stop, turn)
    )
    return Prepared(request, generation, grammar, tools, form, calls)


def _sampled[T](request: Request[T]) -> Request[T]:
    """A trace shows the alternatives at each choice, whether or not the caller reads them."""
    if request.trace is None:
        return request
    return replace(request, top_probabilities=max(request.top_probabilities, ALTERNATIVES))
