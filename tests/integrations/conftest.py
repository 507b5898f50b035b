import pytest


@pytest.fixture
def person():
    """`uniqueItems` needs a guard and `not` a rewrite, so llguidance alone refuses this schema."""
    return {
        "type": "object",
        "properties": {
            "name": {"type": "string", "maxLength": 20},
            "born": {"type": "integer", "not": {"const": 0}},
            "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "minItems": 2, "uniqueItems": True},
        },
        "required": ["name", "born", "tags"],
    }
