"""Says, for each keyword of a schema, what enforces it."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from guided.grammar.json.array_form import ArrayForm
from guided.grammar.json.compile import plan_schema
from guided.grammar.json.forms import Node
from guided.grammar.json.object_form import ObjectForm
from guided.grammar.json.options import JsonOptions
from guided.schema.algebra.keywords import Keywords
from guided.schema.algebra.terms import Source, Term, operands
from guided.schema.drafts import ASSERTIONS, UNNAMED
from guided.schema.formats import is_known_format
from guided.schema.refs import escape

Enforcer = Literal["mask", "guard", "annotation"]

REPEATED_KEYS = "no key twice"

_STRUCTURAL = {
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$recursiveAnchor",
    "$defs",
    "definitions",
}
_PARTNERS = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}


class Finding(NamedTuple):
    """`pointer` is a keyword's, or an object's whose keys a guard keeps from repeating."""

    pointer: str
    enforcer: Enforcer
    note: str = ""


def explain_schema(source: str, options: JsonOptions) -> list[Finding]:
    """The findings in the order of their pointers. Raises GrammarError as compiling would."""
    reader, plan = plan_schema(source, options)
    guarded = {pointer for node in plan.nodes for pointer in _guarded_keywords(node)}
    findings = {found.pointer: found for keywords in reader.visited for found in _findings(keywords, guarded)}
    for node in plan.nodes:
        if any(isinstance(form, ObjectForm) and form.can_repeat_keys for form in node.forms):
            pointer = next((source.pointer for source in _sources([node.term])), None)
            if pointer is not None or not any(found.note == REPEATED_KEYS for found in findings.values()):
                findings[f"{pointer or ''}/"] = Finding(pointer or "", "guard", REPEATED_KEYS)
    return sorted(findings.values())


def _findings(keywords: Keywords, guarded: set[str]) -> Iterator[Finding]:
    for keyword in keywords.place.schema:
        if keyword not in _STRUCTURAL:
            pointer = keywords.pointer(escape(keyword))
            note = _why_ignored(keywords, keyword)
            if note is not None:
                yield Finding(pointer, "annotation", note)
            else:
                leader = keywords.pointer("if") if keyword in ("then", "else") else pointer
                yield Finding(pointer, "guard" if leader in guarded else "mask")


def _why_ignored(keywords: Keywords, keyword: str) -> str | None:
    """None for a keyword that counts, and no words for one that never does."""
    given, draft = keywords.given, keywords.place.resource.draft
    if keyword not in given:
        if keyword in ASSERTIONS[draft]:
            return f"draft {draft} ignores what stands beside $ref"
        return f"not a keyword of draft {draft}" if keyword in ASSERTIONS[UNNAMED] else ""
    if keyword == "format" and not is_known_format(given[keyword]):
        return "unknown format"
    if keyword == "additionalItems" and not isinstance(given.get("items"), list):
        return "has no effect unless items is a list"
    partner = "type" if keyword == "nullable" else _PARTNERS.get(keyword, keyword)
    return None if partner in given else f"has no effect without {partner}"


def _guarded_keywords(node: Node) -> Iterator[str]:
    for form in node.forms:
        keywords = form.relaxed + (("uniqueItems",) if isinstance(form, ArrayForm) and form.is_unique else ())
        if form.is_guarded and not (form.relaxed or form.case.checks):
            keywords += ("required",)
        yield from (f"{source.pointer}/{keyword}" for keyword in keywords for source in _sources([node.term]))
        for check in form.case.checks:
            origin = getattr(check, "origin", "")
            yield from [origin] if origin else _keywords_under(check)


def _keywords_under(check: Term) -> Iterator[str]:
    """A check that the rewriting made stands for all of the subschemas in it."""
    for source in _sources([check]):
        yield from (f"{source.pointer}/{keyword}" for keyword in ASSERTIONS[UNNAMED])


def _sources(terms: Iterable[Term]) -> Iterator[Source]:
    """The subschemas that judge the same value as `terms`, outermost first."""
    pending, seen = list(terms), set()
    for term in pending:
        if id(term) not in seen:
            seen.add(id(term))
            pending += operands(term)
            if isinstance(term, Source):
                yield term
