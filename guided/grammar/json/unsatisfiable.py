"""Says why no value matches a schema."""

from guided.errors import GrammarError
from guided.grammar.json.array_form import ArrayForm
from guided.grammar.json.forms import Form, Node
from guided.grammar.json.object_form import ObjectForm
from guided.schema.algebra.terms import Source, Term, operands


def why_unsatisfiable(root: Node) -> GrammarError:
    """Follows required members and items down to the subschema at fault."""
    node, pointer = root, _pointer(root.term) or ""
    path = {root}
    while len(node.forms) == 1 and (child := _dead_child(node.forms[0])):
        if child in path:
            return _error("this subschema requires itself without end", pointer)
        path.add(child)
        node, pointer = child, _pointer(child.term) or pointer
    if len(node.forms) == 1 and isinstance(node.forms[0], ArrayForm) and node.forms[0].is_unique:
        return _error("there are too few different items for minItems", pointer)
    return _error("no value meets all the keywords here", pointer)


def _error(cause: str, pointer: str) -> GrammarError:
    return GrammarError(f"the schema cannot be satisfied: {cause}", pointer)


def _dead_child(form: Form) -> Node | None:
    needed: list[Node] = []
    if isinstance(form, ObjectForm):
        needed = [member.value for name, member in form.named.items() if name in form.shape.required]
    elif isinstance(form, ArrayForm):
        needed = [slot[0].node for slot in form.slots[: form.shape.min_items]]
    return next((node for node in needed if not node.is_live), None)


def _pointer(term: Term) -> str | None:
    return (
        term.pointer if isinstance(term, Source) else next(filter(None, map(_pointer, operands(term))), None)
    )
