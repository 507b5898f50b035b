import re
from pathlib import Path

from guided import limits


def test_the_manual_states_every_limit_as_it_is():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"^\| `(MAX_\w+)` \| ([\d,.]+) \|", page, re.MULTILINE))
    assert stated == {name: f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX_")}
