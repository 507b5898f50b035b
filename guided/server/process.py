"""Running the app on uvicorn until a signal comes."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

import uvicorn

from guided.engine import Model
from guided.errors import InputError, ModelError
from guided.server.app import create_app
from guided.server.settings import Settings

# The decode loop gives up the GIL many times a token. While another thread compiles a grammar, it waits
# this long to get it back each time; Python's default is ten times as much.
_SWITCH_SECONDS = 0.0005
# Longer than clients keep an idle connection, so that none sends on one that we are closing.
_KEEP_ALIVE_SECONDS = 75
# Threads start as needed. With asyncio's few, some answers that are slow to check would hold up the rest.
_MAX_THREADS = 256


def bind(host: str, port: int) -> socket.socket:
    """Claim the address, which is worth doing before a model loads. Connections wait for `serve`."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
        except OSError:
            listener.close()
            raise
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from error
    return listener


def serve(model: Model, listener: socket.socket, settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand. `on_ready` gets the base URL."""
    config = uvicorn.Config(
        create_app(model, settings),
        lifespan="on",
        ws="none",
        log_level="warning",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=int(settings.timeout) + 2,  # by then every request has timed out
    )
    server = _Server(config, lambda: on_ready(_base_url(listener)))
    sys.setswitchinterval(_SWITCH_SECONDS)
    # uvicorn raises the signal again after draining, which would skip freeing the model.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    server.run([listener])
    if not server.started:
        raise ModelError("the server could not start")


def _base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/v1" if ":" in host else f"http://{host}:{port}/v1"


class _Server(uvicorn.Server):
    """Says when it is ready. After a second Ctrl-C it ends requests with errors, not with tracebacks."""

    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
        await super().startup(sockets)
        if self.started:
            self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self.force_exit:
            for task in list(self.server_state.tasks):
                task.get_loop().call_soon_threadsafe(task.cancel)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        if self.force_exit:
            await asyncio.gather(*self.server_state.tasks, return_exceptions=True)
            await self.lifespan.shutdown()
