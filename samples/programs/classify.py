"""Classify a review, and say how sure the model is."""

import guided

SENTIMENTS = ["positive", "neutral", "negative"]
SCHEMA = {
    "type": "object",
    "properties": {"sentiment": {"enum": SENTIMENTS}, "recommends": {"type": "boolean"}},
    "required": ["sentiment", "recommends"],
}
REVIEW = "Review: The waffles were crisp and golden, and I will be back next week.\n"

with guided.load() as model:
    result = model.generate(REVIEW + "Give its sentiment, and whether it recommends the place.", SCHEMA)
    for name, value in result.value.items():
        print(f"{name} = {value}: {result.confidence['/' + name]:.2f}")

    question = REVIEW + "Is it positive, neutral or negative? Answer in one lower-case word."
    for sentiment, probability in model.distribution(question, SENTIMENTS).items():
        print(f"{sentiment}: {probability:.2f}")
