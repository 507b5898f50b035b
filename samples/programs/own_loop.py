"""Use `Constraint` in a decode loop of your own. Only `forward` knows which library runs the model."""

import llama_cpp
import numpy as np

from guided import Constraint, Grammar, Vocabulary
from guided.models import ChatTemplate, pull

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string", "maxLength": 30}, "born": {"type": "integer"}},
    "required": ["name", "born"],
}

path = pull()
llama = llama_cpp.Llama(str(path), verbose=False)


def forward(tokens):
    """The logits of the next token. It feeds those that the model has not seen yet."""
    llama.eval(tokens[llama.n_tokens :])
    return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(llama.ctx, -1), (llama.n_vocab(),))


vocabulary = Vocabulary.from_gguf(path)
grammar = Grammar.json_schema(SCHEMA)
constraint = Constraint(vocabulary, grammar)
prompt = ChatTemplate(vocabulary).encode([{"role": "user", "content": "Ada Lovelace, born 1815"}])

output = constraint.start()
while not constraint.is_stopped:
    pending = constraint.compute_mask_async()  # it is computed while the model runs
    logits = forward(prompt + output)
    pending.result().apply(logits)
    output += constraint.commit(logits.argmax())  # the token, then those that the grammar forces

llama.close()
print(grammar.parse(vocabulary.decode(output)))
