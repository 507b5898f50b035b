import json
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Generic, Literal, NamedTuple, NewType, NotRequired, TypedDict, TypeVar
from uuid import UUID

import pydantic
import pytest
from pydantic import BaseModel, Field, TypeAdapter, create_model
from typing_extensions import TypeAliasType

import guided
from guided import Grammar
from guided.errors import GrammarError, InvalidResultError

T = TypeVar("T")
NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)
BYTES = guided.Vocabulary.of_bytes()


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


@dataclass
class Tree:
    name: Annotated[str, "what it is called"]
    children: "list[Tree]" = field(default_factory=list)


@dataclass(frozen=True)
class Box(Generic[T]):
    item: T


@dataclass(frozen=True)
class DateBox(Box[date]):
    pass


class Point(NamedTuple):
    x: int
    y: float = 0.0


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Owner(TypedDict):
    pet: Cat
    since: "NotRequired[date]"


class Folder(BaseModel):
    folders: "list[Folder]" = []


@dataclass
class Chain[Item = date]:
    item: Item
    rest: Chain[Item] | None = None


type Nested = Level | list[Nested]

OtherFolder = create_model("Folder", more=(list[Folder], ...), size=(int, ...))


@pytest.mark.parametrize(
    ("python_type", "text", "expected"),
    [
        (Tree, '{"name": "a", "children": [{"name": "b"}]}', Tree("a", [Tree("b")])),
        (list[Colour], '["blue"]', [Colour.BLUE]),
        (Literal[1, True, Colour.RED], "true", True),
        (float | int, "1", 1),
        (float | None, "1", 1.0),
        (date | str, '"2030-01-02"', date(2030, 1, 2)),
        (date | str, '"soon"', "soon"),
        (Tree | Point, '{"x": 1}', Point(1)),
        (set[Level], "[2, 1]", {Level.LOW, Level.HIGH}),
        (tuple[int, Path], '[1, "a/b"]', (1, Path("a/b"))),
        (tuple[Decimal, ...], '[19.99, "0.10"]', (Decimal("19.99"), Decimal("0.10"))),
        (dict[int, bytes], '{"-12": "a"}', {-12: b"a"}),
        (dict[Level, Colour], '{"2": "red"}', {Level.HIGH: Colour.RED}),
        (dict[str, int], '{"1": 1}', {"1": 1}),
        (Box[UUID], f'{{"item": "{UUID(int=1)}"}}', Box(UUID(int=1))),
        (DateBox, '{"item": "2030-01-02"}', DateBox(date(2030, 1, 2))),
        (datetime, '"2030-01-02T03:04:05Z"', datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)),
        (timedelta, '"P1DT2M0.5S"', timedelta(days=1, minutes=2, seconds=0.5)),
        (NewType("Count", int), "3", 3),
        (TypeAliasType("Pair", tuple[T, T], type_params=(T,))[Level], "[1, 1]", (Level.LOW, Level.LOW)),
        (Chain[Level], '{"item": 1, "rest": {"item": 2}}', Chain(Level.LOW, Chain(Level.HIGH))),
        (Chain, '{"item": "2030-01-02"}', Chain(date(2030, 1, 2))),
        (Nested, "[1, [2]]", [Level.LOW, [Level.HIGH]]),
        (Owner, '{"pet": {}}', {"pet": Cat()}),
        (
            tuple[Folder, OtherFolder],
            '[{"folders": [{}]}, {"more": [{}], "size": 1}]',
            (Folder(folders=[Folder()]), OtherFolder(more=[Folder()], size=1)),
        ),
    ],
)
def test_a_text_that_can_be_generated_gives_an_instance(python_type, text, expected):
    grammar = Grammar.json_schema(python_type)
    guided.assert_replays(grammar, text)
    value = grammar.parse(text)
    assert (value, type(value)) == (expected, type(expected))


STANDARD_TYPES = [
    *(Tree, Colour, Decimal, Path, UUID, date, datetime, time, timedelta, bytes, IPv4Address, Box[float]),
    *(set[Colour], frozenset[int], dict[Colour, int], dict[Level, int], dict[int, str], dict[float, bool]),
]
PYDANTIC_TYPES = [
    *(Folder, pydantic.UUID4, pydantic.HttpUrl, pydantic.AnyUrl, pydantic.FileUrl, pydantic.PostgresDsn),
    *(pydantic.NaiveDatetime, pydantic.AwareDatetime, pydantic.PastDate, pydantic.FutureDatetime),
    *(pydantic.SecretStr, pydantic.EmailStr, pydantic.NameEmail, pydantic.Base64Bytes, pydantic.ByteSize),
    *(pydantic.IPvAnyAddress, pydantic.IPvAnyInterface, IPv4Network, IPv6Network, Fraction, complex),
    dict[pydantic.PositiveInt, int],
    dict[Annotated[str, Field(pattern="^a+$")], int],
    Annotated[Cat | Dog, Field(discriminator="kind")],
    Annotated[Decimal, Field(max_digits=5, decimal_places=2, gt=0)],
    Annotated[Decimal, Field(max_digits=3)],
    Annotated[Decimal, Field(ge=Decimal("0.5"), lt=1)],
    Annotated[date, Field(ge=date(2020, 2, 28), lt=date(2021, 1, 1))],
    Annotated[datetime, Field(gt=NOON, le=NOON + timedelta(hours=1))],
    Annotated[bytes, Field(min_length=1, max_length=3)],
    Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=2, max_length=3)],
]
SAMPLES = 12


@pytest.mark.parametrize("python_type", STANDARD_TYPES, ids=str)
def test_a_standard_type_decodes_as_pydantic_would(python_type):
    grammar, oracle = Grammar.json_schema(python_type), TypeAdapter(python_type)
    for text in (guided.sample(grammar, seed=seed) for seed in range(SAMPLES)):
        assert grammar.parse(text) == oracle.validate_json(text), text


@pytest.mark.parametrize("python_type", STANDARD_TYPES + PYDANTIC_TYPES, ids=lambda hint: str(hint)[:70])
def test_pydantic_accepts_whatever_is_generated_for_a_field(python_type):
    model = create_model("Model", field=(python_type, ...))
    grammar = Grammar.json_schema(model)
    for text in (guided.sample(grammar, seed=seed) for seed in range(SAMPLES)):
        assert grammar.parse(text) == model.model_validate_json(text), text


@pytest.mark.parametrize(
    ("python_type", "accepted", "rejected"),
    [
        (pydantic.HttpUrl, "https://example.org:8080/a?b=c", "mailto:a@example.org"),
        (pydantic.NaiveDatetime, "2030-01-02T03:04:05", "2030-01-02T03:04:05Z"),
        (pydantic.AwareDatetime, "2030-01-02T03:04:05+01:00", "2030-01-02T03:04:05"),
        (pydantic.PastDate, str(date.today() - timedelta(1)), str(date.today() + timedelta(1))),
        (Annotated[datetime, Field(lt=NOON)], "2030-01-02T11:59:59.5Z", "2030-01-02T11:00:00-02:00"),
        (pydantic.EmailStr, "ada@example.org", "ada@localhost"),
        (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "cat", "lives": 1}, {"lives": 1}),
        (Annotated[Decimal, Field(max_digits=4, decimal_places=2)], 19.99, 119.9),
    ],
)
def test_everyday_values_stay_possible(python_type, accepted, rejected):
    grammar = Grammar.json_schema(python_type)
    assert guided.replay(BYTES, grammar, json.dumps(accepted)).ok
    assert not guided.replay(BYTES, grammar, json.dumps(rejected)).ok


def test_a_validator_that_objects_makes_the_result_invalid():
    grammar = Grammar.json_schema(Annotated[int, pydantic.AfterValidator(lambda number: 1 // number)])
    with pytest.raises(InvalidResultError, match="by zero") as caught:
        grammar.parse("0")
    assert caught.value.text == "0"


@pytest.mark.parametrize("unusable", [5, len, list["Unknown"], Exception, dict[tuple[int, int], int]])  # noqa: F821
def test_what_has_no_schema_is_refused(unusable):
    with pytest.raises(GrammarError):
        Grammar.json_schema(unusable)


def test_standard_types_need_no_pydantic():
    program = """
import sys
sys.modules["pydantic"] = None
from dataclasses import make_dataclass
from fractions import Fraction
from guided import Grammar, GuidedError
print(Grammar.json_schema(make_dataclass("Row", [("ids", set[int])])).parse('{"ids": [1]}'))
try:
    Grammar.json_schema(Fraction)
except GuidedError as error:
    print(error)
"""
    row, advice = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert row == "Row(ids={1})"
    assert 'pip install ".[pydantic]"' in advice
