"""Stream a poem in which no token, and no run of tokens, spells the letter "e"."""

import guided
from guided.sampling import BanText

with guided.load() as model:
    stream = model.stream(
        "Write a short poem about waffles.",
        processors=[BanText("e", ignore_case=True)],
        temperature=0.8,
        top_k=25,
        max_tokens=80,
    )
    for output in stream:
        print(output.text, end="", flush=True)
    print()
