"""A trace as HTML. It needs no script, so it works the same in a file and in a notebook."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, get_args

from jinja2 import Environment, StrictUndefined, Template

from guided.trace import drawing
from guided.trace.steps import Origin

if TYPE_CHECKING:
    from guided.trace.trace import Trace

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>guided trace</title>
</head>
<body>
{}
</body>
</html>
"""


def draw_page(trace: Trace) -> str:
    return _PAGE.format(draw_fragment(trace))


def draw_fragment(trace: Trace) -> str:
    return _template().render(trace=trace, drawing=drawing, origins=get_args(Origin))


@cache
def _template() -> Template:
    folder = files("guided.trace")
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    style = f"<style>\n{{% raw %}}{(folder / 'page.css').read_text('utf-8')}{{% endraw %}}</style>\n"
    return environment.from_string(style + (folder / "page.html").read_text("utf-8"))
