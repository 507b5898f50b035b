"""Hold the model to a grammar in llama.cpp's GBNF."""

import guided

grammar = guided.Grammar.gbnf('root ::= ("a" | "b")+')

with guided.load() as model:
    # The grammar could go on for ever; close=True ends the text validly at the limit.
    result = model.generate("Write a row of a's and b's.", grammar, temperature=1, max_tokens=16, close=True)
    print(result.value)
