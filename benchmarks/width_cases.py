"""The cases of `benchmarks.width`. Each sets up an input of a given size, and yields the work to time."""

import json
from contextlib import chdir, contextmanager
from dataclasses import make_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from click.testing import CliRunner
from starlette.testclient import TestClient

import guided
from benchmarks.http_server import CHAT, PLAIN_TEMPLATE, chat_body
from guided import Constraint, Grammar, Model, Request, Vocabulary
from guided.backends.scripted import ScriptedBackend
from guided.cli import main
from guided.server import create_app

CASES = {}
BYTES = Vocabulary.of_bytes()
ITEM = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "name": {"type": "string"}},
    "required": ["id"],
}
ITEMS = {"type": "array", "items": ITEM}
LONG = {"max_tokens": 10**6}


def case(name, usual):
    def register(function):
        CASES[name] = contextmanager(function), usual
        return function

    return register


def words(size, salt):
    return [f"{salt}w{index * 7919 % 100003}" for index in range(size)]


def wide_schema(size, salt):
    properties = {word: {"type": "string", "maxLength": 20} for word in words(size, salt)}
    return {"type": "object", "properties": properties, "required": list(properties)[::2]}


def document(size, salt):
    return json.dumps([{"id": index, "name": word} for index, word in enumerate(words(size, salt))])


def saying(text, template=PLAIN_TEMPLATE):
    """A model that says `text` after the NUL that it puts at the end of each prompt."""
    wanted = [*text.encode(), BYTES.eos]

    def script(tokens):
        said = tokens[: -len(wanted) - 1 : -1]
        logits = np.zeros(len(BYTES), np.float32)
        logits[wanted[said.index(0) if 0 in said else -1]] = 30
        return logits

    return Model(ScriptedBackend(BYTES, script, context=2**20), chat_template=template + "\0")


def first_mask(grammar):
    constraint = Constraint(BYTES, grammar)
    constraint.start()
    return constraint.compute_mask()


def lark_rules(size, salt, arrow):
    rules = [f'r{index}{arrow} "{word}" r{index + 1}?' for index, word in enumerate(words(size, salt))]
    return "\n".join([*rules, f'r{size}{arrow} "."'])


GRAMMARS = {
    "json_schema: properties": (50, lambda *given: Grammar.json_schema(wide_schema(*given))),
    "json_schema: properties, any order": (
        20,
        lambda *given: Grammar.json_schema(wide_schema(*given), any_order=True),
    ),
    "json_schema: enum values": (500, lambda *given: Grammar.json_schema({"enum": words(*given)})),
    "json_schema: oneOf branches": (
        10,
        lambda *given: Grammar.json_schema(
            {"oneOf": [{**ITEM, "properties": {"id": {"const": word}}} for word in words(*given)]}
        ),
    ),
    "json_schema: a type's fields": (
        30,
        lambda *given: Grammar.json_schema(make_dataclass("Wide", [(word, int) for word in words(*given)])),
    ),
    "regex: alternatives": (
        100,
        lambda *given: Grammar.regex("|".join(rf"{word}\d+" for word in words(*given))),
    ),
    "choice: options": (5000, lambda *given: Grammar.choice(words(*given))),
    "lark: rules": (100, lambda *given: Grammar.lark("start: r0\n" + lark_rules(*given, ":"))),
    "gbnf: rules": (100, lambda *given: Grammar.gbnf("root ::= r0\n" + lark_rules(*given, " ::="))),
}
for title, (usual_size, build) in GRAMMARS.items():

    @case(f"Grammar.{title}", usual_size)
    def _(size, salt, build=build):
        yield lambda: first_mask(build(size, salt))


@case("Vocabulary.from_tokens: tokens", 3000)
def _(size, salt):
    tokens = [*BYTES.spellings, *(word.encode() for word in words(size, salt))]
    yield lambda: Constraint(Vocabulary.from_tokens(tokens, eos=256), ITEMS).compute_mask()


@case("replay: items", 30)
def _(size, salt):
    yield lambda: guided.assert_replays(ITEMS, document(size, salt))


@case("replay: unique items", 30)
def _(size, salt):
    yield lambda: guided.assert_replays({**ITEMS, "uniqueItems": True}, document(size, salt))


@case("replay: keys of a map", 30)
def _(size, salt):
    yield lambda: guided.assert_replays({"type": "object"}, json.dumps(dict.fromkeys(words(size, salt), 1)))


@case("validate: unique items", 200)
def _(size, salt):
    value = json.loads(document(size, salt))
    yield lambda: guided.assert_valid({**ITEMS, "uniqueItems": True}, value)


@case("sample: properties", 10)
def _(size, salt):
    yield lambda: guided.sample(wide_schema(size, salt), seed=1)


@case("generate: words of the prompt", 500)
def _(size, salt):
    with saying(document(2, salt)) as model:
        yield lambda: model.generate(" ".join(words(size, salt)), ITEMS).value


@case("generate: messages", 50)
def _(size, salt):
    with saying("Yes") as model:
        yield lambda: model.generate([{"role": "user", "content": word} for word in words(size, salt)]).value


@case("generate and confidence: items", 10)
def _(size, salt):
    with saying(document(size, salt)) as model:
        yield lambda: model.generate("Hi", ITEMS, **LONG).confidence["/0"]


@case("generate with close: items", 10)
def _(size, salt):
    with saying(document(2 * size, salt)) as model:
        yield lambda: model.generate("Hi", ITEMS, close=True, max_tokens=30 * size).value


@case("stream with each partial: items", 10)
def _(size, salt):
    with saying(document(size, salt)) as model:
        yield lambda: all(output.partial is not None for output in model.stream("Hi", ITEMS, **LONG))


@case("stream with stop strings and DRY: words", 30)
def _(size, salt):
    with saying(" ".join(words(size, salt))) as model:
        yield lambda: list(model.stream("Hi", stop=["sw", "END"], dry_multiplier=0.01, **LONG))


@case("generate: words of reasoning", 30)
def _(size, salt):
    with saying(
        f"<think>{' '.join(words(size, salt))}</think>\n\n[]", PLAIN_TEMPLATE + "{# </think> #}"
    ) as model:
        yield lambda: model.generate("Hi", ITEMS, **LONG).value


@case("generate: tools", 12)
def _(size, salt):
    tools = [{"name": word, "parameters": wide_schema(3, word)} for word in words(size, salt)]
    with saying("No") as model:
        yield lambda: model.generate("Hi", tools=tools).value


@case("map: rows", 20)
def _(size, salt):
    with saying("[]") as model:
        yield lambda: [result.value for result in model.map(Request(w, ITEMS) for w in words(size, salt))]


@case("distribution: options", 50)
def _(size, salt):
    with Model(ScriptedBackend()) as model:
        yield lambda: model.distribution("Hi", words(size, salt), raw=True)


@case("guided serve: items, streamed", 10)
def _(size, salt):
    body = chat_body("Hi", ITEMS, stream=True, **LONG)
    with saying(document(size, salt)) as model, TestClient(create_app(model), "http://localhost") as client:
        yield lambda: client.post(CHAT, json=body).raise_for_status()


def command(line, files, says="[]", stdin=None):
    """Runs a command among these files, with a scripted model in place of the one that it would load."""

    def run():
        outcome = CliRunner().invoke(main, line, input=stdin, catch_exceptions=False)
        if outcome.exit_code:
            raise RuntimeError(f"guided {line}: {outcome.output[-500:]}")

    with TemporaryDirectory() as folder, chdir(folder), saying(says) as model:
        for name, text in {"items.json": json.dumps(ITEMS), **files}.items():
            Path(name).write_text(text)
        if "run.jsonl" in line:
            model.generate("Hi", ITEMS, trace="run.jsonl", **LONG)
        with (
            patch("guided.engine.model.Model", lambda *_, **__: model),
            patch("guided.backends.llama.LlamaBackend"),
            patch("guided.engine.model.pull"),
        ):
            yield run


def lines(size, salt, form):
    return "".join(form.replace("WORD", word) + "\n" for word in words(size, salt))


COMMANDS = {
    "check: properties": (50, lambda *n: ("check s.json", {"s.json": json.dumps(wide_schema(*n))})),
    "sample: documents": (5, lambda size, _: (f"sample items.json --seed 1 -n {size}", {})),
    "validate: items": (200, lambda *n: ("validate items.json d.json", {"d.json": document(*n)})),
    "validate: rows": (
        200,
        lambda *n: ("validate items.json d.jsonl", {"d.jsonl": lines(*n, '[{"id": 1, "name": "WORD"}]')}),
    ),
    "replay: items": (30, lambda *n: ("replay items.json d.json", {"d.json": document(*n)})),
    "replay: items of a trace": (10, lambda *n: ("replay run.jsonl", {}, document(*n))),
    "show: items": (10, lambda *n: ("show run.jsonl", {}, document(*n))),
    "show --html: items": (10, lambda *n: ("show run.jsonl --html", {}, document(*n))),
    "generate --trace: items": (
        10,
        lambda *n: ("generate Hi --schema items.json --max-tokens 99999 --trace t.jsonl", {}, document(*n)),
    ),
    # Each turn renders the whole conversation, so a late turn costs what "generate: messages" shows.
    "chat: words of a turn": (500, lambda *n: ("chat", {}, "Yes", " ".join(words(*n)) + "\n")),
    "batch: rows of JSON Lines": (
        20,
        lambda *n: (
            "batch in.jsonl out.jsonl --schema items.json",
            {"in.jsonl": lines(*n, '{"prompt": "WORD"}')},
        ),
    ),
    "batch: rows of CSV": (
        20,
        lambda *n: (
            "batch in.csv out.jsonl --schema items.json",
            {"in.csv": "id,prompt\n" + lines(*n, "WORD,Hi")},
        ),
    ),
}
for title, (usual_size, arguments) in COMMANDS.items():

    @case(f"guided {title}", usual_size)
    def _(size, salt, arguments=arguments):
        yield from command(*arguments(size, salt))
