"""From a schema's term to the nodes of its grammar, less all that no value can finish."""

from collections.abc import Iterator
from dataclasses import replace

from guided.errors import GrammarError
from guided.grammar.json.array_form import ArrayForm
from guided.grammar.json.forms import Form, Node
from guided.grammar.json.object_form import ObjectForm
from guided.grammar.json.object_keys import MOST_WITNESSES, with_witness_placed
from guided.grammar.json.options import JsonOptions
from guided.grammar.json.scalar_form import scalar_form
from guided.grammar.json.unordered_form import LateOptionalForm, UnorderedForm
from guided.limits import MAX_SCHEMA_NODES
from guided.schema.algebra.arrays import Arrays
from guided.schema.algebra.cases import Case, Cases
from guided.schema.algebra.normal import MOST_CASES, Normalizer
from guided.schema.algebra.objects import Objects
from guided.schema.algebra.terms import Term
from guided.schema.algebra.undeclared import without_undeclared


class Plan:
    """If `root` is live, `nodes` are those that its grammar uses, and they have only possible forms."""

    def __init__(self, term: Term, options: JsonOptions) -> None:
        self._options = options
        self._normalizer = Normalizer()
        self._known: dict[Term, Node] = {}
        self._keys: dict[Term, Node] = {}
        self.nodes: list[Node] = []
        self.root = self._node(term)
        for node in self.nodes:
            node.forms = self._forms(node.term)
            for child in {child for form in node.forms for child in form.children()}:
                child.parents.append(node)
        self._find_live()
        if self.root.is_live:
            self._prune()
            self._find_watched()

    def _node(self, term: Term) -> Node:
        node = self._known.get(term)
        if node is None:
            node = self._known[term] = Node(term)
            self.nodes.append(node)
            if len(self.nodes) > MAX_SCHEMA_NODES:
                raise GrammarError(f"the schema describes more than {MAX_SCHEMA_NODES:,} different values")
        return node

    def _keys_of(self, term: Term) -> Node:
        """Keys are strings and need no other node, so theirs is made whole at once."""
        if term not in self._keys:
            self._keys[term] = Node(term, self._forms(term))
        return self._keys[term]

    def _forms(self, term: Term) -> list[Form]:
        cases = self._normalizer.cases(term)
        objects = [case for case in cases if isinstance(case.shape, Objects)]
        forms: list[Form] = list(self._objects(objects)) if objects else []
        if len(objects) < len(cases):
            for case in self._normalizer.settle(
                [case for case in cases if not isinstance(case.shape, Objects)]
            ):
                shape = case.shape
                form = ArrayForm(case, shape, self._node) if isinstance(shape, Arrays) else scalar_form(case)
                forms += [form] if form else []
        return forms

    def _objects(self, cases: Cases) -> list[ObjectForm]:
        """Undeclared keys are left out, unless the options ask for them or no object can do without."""
        settle = self._normalizer.settle
        if self._options.extra_keys:
            return self._object_forms(settle(cases))
        return (
            self._object_forms(settle(self._declared(cases, keep_required=False)))
            or self._object_forms(self._declared(settle(cases), keep_required=True))
            or self._object_forms(settle(cases))
        )

    def _declared(self, cases: Cases, keep_required: bool) -> Cases:
        found = (without_undeclared(case, self._normalizer, keep_required=keep_required) for case in cases)
        return [case for case in found if case]

    def _object_forms(self, cases: Cases) -> list[ObjectForm]:
        forms = [
            self._order_for(shape)(placed, shape, self._node, self._keys_of)
            for case in cases
            for placed, shape in self._witnesses_placed(case)
        ]
        return [form for form in forms if not _needs_room(form) or form.has_room(lambda member: True)]

    def _order_for(self, shape: Objects) -> type[ObjectForm]:
        if self._options.any_order:
            return UnorderedForm
        return LateOptionalForm if LateOptionalForm.suits(shape) else ObjectForm

    def _witnesses_placed(self, case: Case) -> Iterator[tuple[Case, Objects]]:
        """Cases whose witnesses are all unnamed members, each with the shape for its grammar."""
        assert isinstance(case.shape, Objects)
        shapes = [case.shape]
        for witness in case.shape.witnesses:
            is_empty = self._normalizer.is_empty
            shapes = [placed for shape in shapes for placed in with_witness_placed(shape, witness, is_empty)]
            if len(shapes) > MOST_CASES or len(case.shape.witnesses) > MOST_WITNESSES:
                yield case, replace(case.shape, witnesses=())
                return
        yield from ((Case(shape, case.checks), shape) for shape in shapes)

    def _find_live(self) -> None:
        """The least fixed point: a schema that can only go on for ever has no value."""
        pending = dict.fromkeys(self.nodes)
        while pending:
            node = pending.popitem()[0]
            if any(form.is_possible() for form in node.forms):
                node.is_live = True
                pending.update({parent: None for parent in node.parents if not parent.is_live})

    def _prune(self) -> None:
        self.nodes = [self.root]
        used = {self.root}
        for node in self.nodes:
            if len(node.forms) > 1:
                node.forms = [form for form in node.forms if form.is_possible()]
            for form in node.forms:
                for child in form.children():
                    if child.is_live and child not in used:
                        used.add(child)
                        self.nodes.append(child)

    def _find_watched(self) -> None:
        pending = [node for node in self.nodes if any(form.needs_watching for form in node.forms)]
        for node in pending:
            if not node.is_watched:
                node.is_watched = True
                pending += node.parents
        for form in (form for node in dict.fromkeys(pending) for form in node.forms):
            form.is_watched = form.needs_watching or any(child.is_watched for child in form.children())


def _needs_room(form: ObjectForm) -> bool:
    return bool(form.shape.min_keys or form.shape.witnesses)
