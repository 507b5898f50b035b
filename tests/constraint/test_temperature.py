import pytest

from guided import Constraint, Grammar, Vocabulary

BYTES = Vocabulary.of_bytes()


def temperatures(grammar, text):
    constraint = Constraint(BYTES, grammar, fast_forward=False)
    found = []
    for token in text.encode():
        found.append(constraint.compute_mask().temperature)
        constraint = constraint.copy()
        constraint.commit(token)
    return pytest.approx(found)


def test_a_temperature_holds_for_its_rule_alone_and_zero_is_not_unset():
    grammar = Grammar.lark("""
        start: /[ab]/ hot /[ab]/ cold "!" // temperature=9 in a comment
        hot[temperature=0.8]: /[0-9]{2}/
        cold[temperature=0]: /[xy]/
    """)
    assert temperatures(grammar, "a12bx!") == [None, 0.8, 0.8, None, 0.0, None]


def test_a_nested_schema_takes_the_temperature_of_its_rule():
    grammar = Grammar.lark('start: /[ab]/ value\nvalue[temperature=0.5]: %json {"type": "boolean"}')
    assert temperatures(grammar, "at") == [None, 0.5]


def test_a_list_of_grammars_has_temperatures_too():
    lark = "start: /[ab]/ hot\nhot[temperature=1.5]: /[0-9]/"
    assert temperatures(Grammar.llguidance({"grammars": [{"lark_grammar": lark}]}), "a1") == [None, 1.5]


def test_forced_tokens_move_the_temperature_on():
    constraint = Constraint(BYTES, Grammar.lark('start: "say " hot\nhot[temperature=0.8]: /[0-9]/'))
    constraint.start()
    assert constraint.compute_mask().temperature == pytest.approx(0.8)


@pytest.mark.parametrize("grammar", [Grammar.regex(".+"), Grammar.lark('start: "[temperature=1]"')])
def test_none_where_no_rule_asks(grammar):
    assert temperatures(grammar, "[t") == [None, None]
