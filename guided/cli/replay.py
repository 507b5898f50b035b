"""`guided replay`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from guided.cli import FAILED
from guided.cli._terminal import write
from guided.cli.options import FILE, schema_options
from guided.constraint import Replay, Vocabulary, replay
from guided.errors import InputError
from guided.files import decode
from guided.grammar import Grammar
from guided.trace import Trace, is_trace


@click.command("replay")
@click.argument("files", metavar="[GRAMMAR] SAMPLE", nargs=-1, required=True, type=FILE)
@click.option("--schema", "--grammar", "grammar", type=FILE, help="The same as the GRAMMAR argument.")
@click.option("--tokenizer", type=click.Path(path_type=Path), help="A tokenizer.json or a GGUF file.")
@click.option("--eos", metavar="TOKEN", multiple=True, help="The name or id of a tokenizer.json's end token.")
@click.option("--ids", is_flag=True, help="SAMPLE holds token ids: a JSON list, or just the numbers.")
@schema_options
def command(
    files: tuple[Path, ...],
    grammar: Path | None,
    tokenizer: Path | None,
    eos: tuple[str, ...],
    ids: bool,
    schema_options: dict[str, Any],
) -> None:
    """Check that a model could generate a sample. No weights are needed.

    GRAMMAR is a schema or grammar file. SAMPLE is a file (- for standard input) with a text, token ids, or
    a trace from `guided generate --trace`, which needs no GRAMMAR. Without --tokenizer each byte is a token.

    Exit status: 0 if it replays, 1 if it does not, 2 for input that cannot be used.
    """
    *grammars, sample = [grammar, *files] if grammar else files
    if len(grammars) > 1:
        raise click.UsageError("Give one grammar and one sample.")
    if grammars and grammars[0].is_file() and is_trace(grammars[0]):
        grammars, sample = [sample], grammars[0]
    if not grammars and schema_options:
        raise click.UsageError("A schema's options need a schema file.")
    vocabulary = _read_vocabulary(tokenizer, eos)
    if not grammars or (sample.is_file() and is_trace(sample)):
        trace = Trace.read(sample)
        edited = _edited_grammar(grammars[0], trace, schema_options) if grammars else None
        outcome = trace.replay(edited, vocabulary)
    else:
        given = Grammar.from_file(grammars[0], **schema_options)
        outcome = (_replay_ids if ids else _replay_text)(vocabulary, given, sample)
    write(f"{outcome}\n" if outcome else f"{sample}: {outcome}\n")
    sys.exit(0 if outcome else FAILED)


def _read_vocabulary(path: Path | None, eos: tuple[str, ...]) -> Vocabulary | None:
    if path is not None and (path.is_dir() or path.suffix.lower() == ".json"):
        ends = [int(end) if end.isdecimal() else end for end in eos]
        return Vocabulary.from_tokenizer_json(path, ends or None)
    if eos:
        raise click.UsageError("--eos is for a tokenizer.json.")
    return None if path is None else Vocabulary.from_gguf(path)


def _edited_grammar(path: Path, trace: Trace, options: dict[str, Any]) -> Grammar[Any]:
    grammar = Grammar.from_file(path, **options)
    if grammar.kind != "json_schema":
        return grammar
    return Grammar.json_schema(grammar.source, **{**trace.schema_options, **options})


def _replay_ids(vocabulary: Vocabulary | None, grammar: Grammar[Any], sample: Path) -> Replay:
    tokens = []
    for number, line in enumerate(decode(_read_bytes(sample), sample).split("\n"), start=1):
        for word in re.findall(r"[^][,;\s]+", line):
            if not re.fullmatch(r"[0-9]{1,18}", word):
                raise InputError(f"{sample}:{number}: {word[:40]!r} is not a token id")
            tokens.append(int(word))
    if vocabulary is None and max(tokens, default=0) > Vocabulary.of_bytes().eos:
        raise InputError(f"{sample} has ids outside the vocabulary of 257 byte tokens; give --tokenizer")
    return replay(vocabulary or Vocabulary.of_bytes(), grammar, tokens)


def _replay_text(vocabulary: Vocabulary | None, grammar: Grammar[Any], sample: Path) -> Replay:
    """Line ends, and blank space around the text, may be the editor's or the sample's: try each reading."""
    data = _read_bytes(sample)
    text = decode(data, sample)
    blank = " \t\n" if grammar.kind == "json_schema" else "\n"
    margin = text[: len(text) - len(text.lstrip(blank))]
    readings = [(margin, text.strip(blank))]
    if grammar.kind != "json_schema":
        wholes = [text, text.rstrip("\n"), text.rstrip("\n") + "\n"] if text.endswith("\n") else [text]
        wholes += [whole.replace("\n", "\r\n") for whole in wholes if b"\r" in data]
        readings += [("", whole) for whole in wholes]

    failures = []
    for margin, reading in dict.fromkeys(readings):
        outcome = replay(vocabulary or Vocabulary.of_bytes(), grammar, reading)
        if outcome.failure is None:
            return outcome
        failure = replace(outcome.failure, offset=len(margin) + outcome.failure.offset)
        failures.append(replace(outcome, data=margin.encode() + outcome.data, failure=failure))
    return max(failures, key=lambda outcome: (outcome.line, outcome.column))


def _read_bytes(sample: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(sample) == "-" else sample.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {sample}: {error.strerror}") from None
