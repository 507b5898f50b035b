"""Fill a gap in code. It takes a model with fill-in-the-middle tokens, such as Qwen2.5-Coder."""

import sys

import guided

if len(sys.argv) != 2:
    sys.exit(f"usage: python infill.py MODEL\n{__doc__}")

gap = guided.Infill(prefix="def is_even(number):\n    return ", suffix="\n\nprint(is_even(4))\n")
one_line = guided.Grammar.regex(r"[^\n]{1,60}")

try:
    with guided.load(sys.argv[1]) as model:
        print(gap.prefix + model.generate(gap, one_line).value + gap.suffix, end="")
except guided.GuidedError as error:
    sys.exit(str(error))
