"""Seeded random schemas and values over a small alphabet, so that keywords meet and values fit."""

import random

import jsonschema_rs

DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    6: "http://json-schema.org/draft-06/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
KEYS = ["a", "b", "ab", "c"]
SCALARS = [None, True, False, 0, 1, 2, 3, 6, -1, 0.5, 2.5, "", "a", "b", "ab", "abc", 'é"\n']
PATTERNS = ["^a", "b$", "^[ab]$", "c", "^.{2}$"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def random_value(rng: random.Random, depth=2):
    kind = rng.random() if depth else 1
    if kind < 0.35:
        return {key: random_value(rng, depth - 1) for key in rng.sample([*KEYS, "z"], rng.randint(0, 3))}
    if kind < 0.6:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(SCALARS)


def random_schema(rng: random.Random, draft=2020, depth=3):
    schema = _Maker(rng, draft).schema(depth, is_nested=False, may_be_boolean=False)
    return {"$schema": DRAFTS[draft], **schema}


def oracle(schema):
    return jsonschema_rs.validator_for(schema, validate_formats=True).is_valid


class _Maker:
    def __init__(self, rng, draft):
        self.rng, self.draft = rng, draft

    def schema(self, depth, is_nested, may_be_boolean=True):
        """`is_nested` is for subschemas of an item or a member, which alone may refer to the root."""
        rng = self.rng
        if may_be_boolean and self.draft > 4 and rng.random() < 0.08:
            return rng.random() < 0.5
        if is_nested and rng.random() < 0.06:
            return {"$ref": "#"}
        family = rng.choice(
            [self._scalar, self._array, self._object, self._object] if depth else [self._scalar]
        )
        keywords = family(lambda: self.schema(depth - 1, True))
        if depth:
            keywords += self._logic(lambda: self.schema(depth - 1, is_nested))
        usable = [(name, make) for since, name, make in keywords if since <= self.draft]
        return {name: make() for name, make in rng.sample(usable, rng.randint(1, 4 if depth else 2))}

    def _scalar(self, inner):
        rng = self.rng
        return [
            (4, "type", lambda: rng.choice(TYPES)),
            (4, "type", lambda: rng.sample(TYPES, 2)),
            (
                4,
                "enum",
                lambda: [*rng.sample(SCALARS, 3), [random_value(rng, 1)], {"a": rng.choice(SCALARS)}],
            ),
            (6, "const", lambda: random_value(rng, 1)),
            (4, "minimum", lambda: rng.choice([0, 1, 2.5])),
            (4, "maximum", lambda: rng.choice([0, 2, 2.5])),
            (6, "exclusiveMinimum", lambda: rng.choice([0, 2])),
            (6, "exclusiveMaximum", lambda: rng.choice([1, 3])),
            (4, "multipleOf", lambda: rng.choice([2, 3, 0.5])),
            (4, "minLength", lambda: rng.randint(0, 2)),
            (4, "maxLength", lambda: rng.randint(0, 2)),
            (4, "pattern", lambda: rng.choice(PATTERNS)),
        ]

    def _array(self, inner):
        rng, is_new = self.rng, self.draft == 2020
        return [
            (4, "type", lambda: "array"),
            (4, "items", inner),
            (4, "prefixItems" if is_new else "items", lambda: [inner() for _ in range(rng.randint(1, 2))]),
            (4, "items" if is_new else "additionalItems", inner),
            (4, "minItems", lambda: rng.randint(0, 3)),
            (4, "maxItems", lambda: rng.randint(0, 3)),
            (4, "uniqueItems", lambda: True),
            (6, "contains", inner),
            (2019, "minContains", lambda: rng.randint(0, 2)),
            (2019, "maxContains", lambda: rng.randint(0, 2)),
            (2019, "unevaluatedItems", inner),
        ]

    def _object(self, inner):
        rng = self.rng

        def keys():
            return rng.sample(KEYS, rng.randint(1, 2))

        since_2019 = self.draft >= 2019
        return [
            (4, "type", lambda: "object"),
            (4, "properties", lambda: {key: inner() for key in keys()}),
            (4, "properties", lambda: {key: inner() for key in KEYS[:3]}),
            (4, "required", keys),
            (4, "patternProperties", lambda: {pattern: inner() for pattern in rng.sample(PATTERNS, 2)}),
            (4, "additionalProperties", lambda: rng.random() < 0.5 and inner()),
            (4, "minProperties", lambda: rng.randint(0, 3)),
            (4, "maxProperties", lambda: rng.randint(0, 3)),
            (6, "propertyNames", lambda: self.schema(0, False)),
            (4, "dependentRequired" if since_2019 else "dependencies", lambda: {k: keys() for k in keys()}),
            (2019, "unevaluatedProperties", lambda: rng.random() < 0.5 and inner()),
        ]

    def _logic(self, beside):
        rng = self.rng
        dependencies = "dependentSchemas" if self.draft >= 2019 else "dependencies"
        return [
            *(
                (4, name, lambda: [beside() for _ in range(rng.randint(2, 3))])
                for name in ("allOf", "anyOf", "oneOf")
            ),
            *((7, name, beside) for name in ("if", "then", "else")),
            (4, "not", beside),
            (4, dependencies, lambda: {rng.choice(KEYS): beside()}),
        ]
