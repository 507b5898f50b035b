"""Penalise every repeated token but the line break: save its logit before the penalty, and put it back."""

import guided
from guided.sampling import Penalties, SaveLogits

saver = SaveLogits(["\n"])
processors = [saver, Penalties(presence=100, last_n=-1), saver.loader()]

with guided.load() as model:
    prompt = "Shopping list:\napples\nbread\nmilk\n"
    print(model.generate(prompt, raw=True, processors=processors, max_tokens=20).text)
