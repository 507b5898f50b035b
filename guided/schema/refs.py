"""What a `$ref` points to, within one document. Nothing is fetched, and no file is read."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from guided.errors import GrammarError
from guided.schema.drafts import UNNAMED, draft_of, identifier_of

_MAPS_OF_SCHEMAS = {
    *("properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs")
}
_DATA = {"const", "enum", "default", "examples", "example"}
_RECURSIVE_ANCHOR = ""
_NOT_FETCHED = ": nothing is fetched, and only a schema's file can refer to files, in its folder or below"


class Resource(NamedTuple):
    """A schema with a URI of its own. The references inside it are relative to that."""

    uri: str
    draft: int
    schema: Any
    pointer: str


class Place(NamedTuple):
    """A subschema and where it stands."""

    schema: Any
    pointer: str
    resource: Resource

    @staticmethod
    def root(schema: Any, uri: str = "", draft: int = UNNAMED) -> Place:
        return _place(schema, "", Resource(uri, draft_of(schema, draft), schema, ""))

    def child(self, *path: str | int) -> Place:
        schema, pointer = self.schema, self.pointer
        for step in path:
            schema = schema[step]
            pointer = f"{pointer}/{escape(step) if isinstance(step, str) else step}"
        return _place(schema, pointer, self.resource)

    def walk(self) -> Iterator[Place]:
        """This schema and every object under it that could be one."""
        stack = [self] if isinstance(self.schema, dict) else []
        while stack:
            place = stack.pop()
            yield place
            stack += [place.child(*path) for path in _paths_to_subschemas(place.schema)][::-1]


# For each dynamic anchor in scope, the pointer and URI of the outermost schema that sets it.
DynamicScope = tuple[tuple[str, tuple[str, str]], ...]


def escape(name: str) -> str:
    """`name` as one step of a JSON pointer."""
    return name.replace("~", "~0").replace("/", "~1")


def pointer_to(path: Iterable[str | int]) -> str:
    return "".join(f"/{escape(str(step))}" for step in path)


class Resolver:
    """Follows the references of one document. Without `has_dynamic_anchors`, it does not look for any."""

    def __init__(self, root: Place, has_dynamic_anchors: bool = True) -> None:
        self.has_dynamic_anchors = has_dynamic_anchors
        self._root = root
        self._dynamic: dict[str, dict[str, Place]] = {}

    def resolve(self, reference: str, origin: Place) -> Place:
        target = self.find(reference, origin)
        if target is None:
            why = "" if reference.startswith("#") else _NOT_FETCHED
            raise GrammarError(f"cannot resolve the reference {reference!r}{why}", origin.pointer + "/$ref")
        return target

    def find(self, reference: str, origin: Place) -> Place | None:
        address, _, fragment = reference.partition("#")
        resource = origin.resource
        start: Place | None = Place(resource.schema, resource.pointer, resource)
        if address:
            uri = join_uri(resource.uri, address)
            start = self._named.get((uri, "")) or self._metaschema(uri)
        if start is None:
            return None
        fragment = unquote(fragment)
        if fragment and not fragment.startswith("/"):
            return self._named.get((start.resource.uri, fragment))
        target = _follow_pointer(start, fragment)
        if target is None and not address:
            # Many authors take an `id` for a mere label, and point from the root past it.
            return _follow_pointer(self._root, fragment)
        return target

    def resolve_dynamic(self, reference: str, origin: Place, scope: DynamicScope) -> Place:
        """Follow a `$dynamicRef`, or a `$recursiveRef`, which is one with a nameless anchor."""
        target = self.resolve(reference, origin)
        anchor = reference.partition("#")[2]
        outermost = dict(scope).get(anchor)
        if outermost is None or anchor not in _dynamic_anchors(target):
            return target
        return self._dynamic[outermost[1]][anchor]

    def enter(self, scope: DynamicScope, resource: Resource) -> DynamicScope:
        """The dynamic scope once evaluation has come into `resource`."""
        self._named  # noqa: B018 - the index finds the dynamic anchors
        anchors = self._dynamic.get(resource.uri, {})
        added = {name: (place.pointer, resource.uri) for name, place in anchors.items()}
        return tuple(sorted((added | dict(scope)).items())) if added else scope

    @cached_property
    def _named(self) -> dict[tuple[str, str], Place]:
        """Schemas by URI and anchor. Most references are local pointers, and never need this."""
        return self._index(self._root)

    def _index(self, root: Place) -> dict[tuple[str, str], Place]:
        named = {(root.resource.uri, ""): root}
        for place in root.walk():
            schema, resource = place.schema, place.resource
            if schema is resource.schema:
                named.setdefault((resource.uri, ""), place)
            old_anchor = (identifier_of(schema, resource.draft) or "").partition("#")[2]
            for anchor in (old_anchor, schema.get("$anchor"), schema.get("$dynamicAnchor")):
                if anchor and isinstance(anchor, str):
                    named.setdefault((resource.uri, anchor), place)
            for anchor in _dynamic_anchors(place):
                self._dynamic.setdefault(resource.uri, {}).setdefault(anchor, place)
        return named

    def _metaschema(self, uri: str) -> Place | None:
        from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

        if uri not in REGISTRY:
            return None
        self.has_dynamic_anchors = True
        self._named.update(self._index(Place.root(REGISTRY.contents(uri), uri)))
        return self._named[uri, ""]


def join_uri(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference)
    except ValueError:
        return reference


def _place(schema: Any, pointer: str, resource: Resource) -> Place:
    if isinstance(schema, dict) and ("$id" in schema or "id" in schema or "$schema" in schema):
        draft = draft_of(schema, resource.draft)
        if address := (identifier_of(schema, draft) or "").partition("#")[0]:
            resource = Resource(join_uri(resource.uri, address), draft, schema, pointer)
        elif draft != resource.draft:
            resource = resource._replace(draft=draft)
    return Place(schema, pointer, resource)


def _paths_to_subschemas(schema: dict[str, Any]) -> Iterator[tuple[str | int, ...]]:
    for keyword, value in schema.items():
        if keyword in _DATA:
            continue
        if isinstance(value, list):
            yield from ((keyword, index) for index, item in enumerate(value) if isinstance(item, dict))
        elif isinstance(value, dict) and keyword in _MAPS_OF_SCHEMAS:
            yield from ((keyword, name) for name, item in value.items() if isinstance(item, dict))
        elif isinstance(value, dict):
            yield (keyword,)


def _follow_pointer(place: Place, pointer: str) -> Place | None:
    for step in pointer.split("/")[1:]:
        name = step.replace("~1", "/").replace("~0", "~")
        if isinstance(place.schema, dict) and name in place.schema:
            place = place.child(name)
        elif isinstance(place.schema, list) and name in map(str, range(len(place.schema))):
            place = place.child(int(name))
        else:
            return None
    return place


def _dynamic_anchors(place: Place) -> list[str]:
    schema = place.schema if isinstance(place.schema, dict) else {}
    names = [schema["$dynamicAnchor"]] if isinstance(schema.get("$dynamicAnchor"), str) else []
    if schema.get("$recursiveAnchor") is True and schema is place.resource.schema:
        names.append(_RECURSIVE_ANCHOR)
    return names
