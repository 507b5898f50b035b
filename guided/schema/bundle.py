"""Makes one document of a schema's file and the files that it refers to, in its folder or below."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from guided.errors import GrammarError
from guided.files import read_schema
from guided.limits import MAX_SCHEMA_BYTES
from guided.schema.drafts import ASSERTIONS, draft_of, identifier_of
from guided.schema.refs import Place, Resolver, join_uri


def bundle(schema: Any, path: Path) -> Any:
    """`schema`, which was read from `path`, is changed in place. A reference to no such file stays."""
    files = _Files(schema, path)
    targets = set()
    for file in files.paths:
        for place, keyword in _outward_references(files.schemas[file], files.draft):
            address, mark, fragment = place.schema[keyword].partition("#")
            if target := files.find(address, place, file):
                place.schema[keyword] = files.uri_of(target) + mark + fragment
                targets.add(target)
    for file in targets:
        _set_uri(files.schemas[file], files.uri_of(file), files.draft)
    if len(files.paths) > 1:
        definitions = schema.setdefault("definitions" if files.draft <= 7 else "$defs", {})
        if not isinstance(definitions, dict):
            raise GrammarError("the schema's definitions must be an object", "")
        definitions.update({files.uri_of(file): files.schemas[file] for file in files.paths[1:]})
    return schema


class _Files:
    def __init__(self, schema: Any, path: Path) -> None:
        self._folder = path.parent.resolve()
        self._size = 0
        self.draft = draft_of(schema)
        self.paths = [self._folder / path.name]
        self.schemas = {self.paths[0]: schema}

    def find(self, address: str, origin: Place, file: Path) -> Path | None:
        """The file for an address, which may also start as the URI of the referring schema does."""
        base = origin.resource.uri.rpartition("/")[0] + "/"
        relative = address.removeprefix(base) if ":" in base else address
        if ":" in relative or "\0" in (relative := unquote(relative)):
            return None
        target = (file.parent / relative).resolve()
        if target not in self.schemas:
            if not (target.is_relative_to(self._folder) and target.is_file()):
                return None
            self._read(target)
        return target

    def _read(self, file: Path) -> None:
        self._size += file.stat().st_size
        if self._size > MAX_SCHEMA_BYTES:
            raise GrammarError(f"the schema's files are larger than the limit of {MAX_SCHEMA_BYTES:,} bytes")
        schema = read_schema(file)
        self.schemas[file] = schema if isinstance(schema, dict) else {"allOf": [schema]}
        self.paths.append(file)

    def uri_of(self, file: Path) -> str:
        """The URI that a file's schema gives itself, made absolute, or one made from the file's name."""
        schema = self.schemas[file]
        location = "file:///" + quote(file.relative_to(self._folder).as_posix())
        return join_uri(
            location, (identifier_of(schema, draft_of(schema, self.draft)) or "").partition("#")[0]
        )


def _set_uri(schema: dict[str, Any], uri: str, default_draft: int) -> None:
    draft = draft_of(schema, default_draft)
    if draft <= 7 and "$ref" in schema:  # which would hide the URI
        for keyword in schema.keys() & ASSERTIONS[draft] - {"$ref"}:
            del schema[keyword]
        schema["allOf"] = [{"$ref": schema.pop("$ref")}]
    schema["id" if draft == 4 else "$id"] = uri


def _outward_references(schema: Any, draft: int) -> list[tuple[Place, str]]:
    root = Place.root(schema, draft=draft)
    resolver = Resolver(root)
    return [
        (place, keyword)
        for place in root.walk()
        for keyword in ("$ref", "$dynamicRef")
        if isinstance(reference := place.schema.get(keyword), str)
        and not reference.startswith("#")
        and resolver.find(reference, place) is None
    ]
