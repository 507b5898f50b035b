import pytest

from guided import Grammar, GrammarError, Vocabulary, replay
from guided.errors import InputError

FILES = {
    "a.json": ('{\n"enum": ["é"]\n}', '"é"'),
    "a.yaml": ("enum:\n- é", '"é"'),
    "a.ll.json": ('{"grammars": [\n{"lark_grammar": "start: \\"é\\""}]}', "é"),
    "a.lark": ('start: b\nb: "é"', "é"),
    "a.gbnf": ('root ::= b\nb ::= "é"', "é"),
    "a.regex": ("é+", "éé"),
    "a.choices": ("é x\ny", "é x"),
}
AS_SAVED = {
    "plain": lambda text: text.encode(),
    "BOM and CRLF": lambda text: (text + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines": lambda text: f"\n{text}\n".replace("\n", "\n\n").encode(),
    "trailing spaces": lambda text: f"{text}\n".replace("\n", "  \n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", AS_SAVED)
def test_each_language_however_it_was_saved(tmp_path, name, saved):
    source, text = FILES[name]
    path = tmp_path / (name if saved == "plain" else name.upper())
    path.write_bytes(AS_SAVED[saved](source))
    grammar = Grammar.from_file(path)
    assert replay(Vocabulary.of_bytes(), grammar, text).ok
    assert not replay(Vocabulary.of_bytes(), grammar, text + "\r").ok


@pytest.mark.parametrize(("line", "pattern"), [("a\\  ", "a\\ "), ("a\\\\ ", "a\\\\")])
def test_an_escaped_space_may_end_a_regex(tmp_path, line, pattern):
    (tmp_path / "a.regex").write_text(line)
    assert Grammar.from_file(tmp_path / "a.regex").source == pattern


def test_a_path_given_as_a_schema_may_have_any_name(tmp_path):
    (tmp_path / "a.schema").write_text('{"const": 1}')
    assert Grammar.json_schema(tmp_path / "a.schema").schema == {"const": 1}


def test_a_schema_may_refer_to_a_file_beside_it(tmp_path):
    (tmp_path / "a.json").write_text('{"$ref": "b.json"}')
    (tmp_path / "b.json").write_text('{"const": 1}')
    assert Grammar.from_file(tmp_path / "a.json", layout="compact").choices == ("1",)


@pytest.mark.parametrize(
    ("name", "text", "options", "error", "message"),
    [
        ("a.txt", "a", {}, InputError, "extension must name the language"),
        ("a.regex", "a\nb", {}, InputError, "has 2 lines"),
        ("a.regex", "a{,3}", {}, GrammarError, "write {0,3}"),
        ("a.choices", "\n", {}, InputError, "is empty"),
        ("a.gbnf", "\nroot ::= b", {}, GrammarError, "line 2"),
        ("a.ll.json", "{\n,", {}, GrammarError, "line 2"),
        ("a.lark", 'start: "a"', {"any_order": True}, GrammarError, "any_order is for schemas"),
    ],
)
def test_an_error_names_the_file_and_the_cause(tmp_path, name, text, options, error, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(error, match=f"{name}.*{message}"):
        Grammar.from_file(tmp_path / name, **options)
