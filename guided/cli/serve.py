"""`guided serve`."""

import ipaddress
from typing import Any

import click

from guided.cli._terminal import report
from guided.cli.options import model_options


@click.command("serve")
@model_options
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one.")
@click.option(
    "--api-key", metavar="KEY", envvar="GUIDED_API_KEY", show_envvar=True, help="Require this bearer token."
)
@click.option(
    "--allow-origin",
    "allow_origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let web pages from this origin call the server; * is any.",
)
@click.option(
    "--allow-host",
    "allow_hosts",
    metavar="NAME",
    multiple=True,
    help="Answer to this name too, besides localhost and IP addresses; * is any.",
)
@click.option("--max-body-bytes", type=int, help="The largest request body.  [default: 4000000]")
@click.option("--max-queue", type=int, help="Requests to take beyond one for each slot.  [default: 64]")
@click.option("--timeout", type=float, help="Seconds that a request may take in all.  [default: 600]")
@click.option("--grammar-seconds", type=float, help="Seconds that a grammar may cost.  [default: 5]")
def command(model_settings: dict[str, Any], host: str, port: int, **given: Any) -> None:
    """Serve a model over OpenAI's HTTP API.

    SIGTERM or Ctrl-C ends it once the requests in hand are answered.
    """
    from guided.engine import load
    from guided.server import Settings, bind, serve

    given["allow_hosts"] += (host,)
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    with bind(host, port) as listener:
        if not settings.api_key and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            report(f"Warning: without --api-key, anyone who can reach {host} can use the model.")
        with load(**model_settings) as model:
            serve(model, listener, settings, lambda url: report(f"Serving {model.name} at {url}"))
