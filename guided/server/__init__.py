"""OpenAI's HTTP API, as a translation onto `Request` and `Model`."""

from guided.errors import requires_extra

with requires_extra("server"):
    from guided.server.app import create_app
    from guided.server.process import bind, serve
    from guided.server.settings import Settings

__all__ = ["Settings", "bind", "create_app", "serve"]
