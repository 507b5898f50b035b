import sys

import pytest

import guided.integrations
from guided.errors import MissingExtraError


def test_without_torch_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "guided.integrations.transformers", raising=False)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[transformers\]"):
        guided.integrations.TransformersProcessor  # noqa: B018
