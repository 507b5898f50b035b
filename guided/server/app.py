"""The routes."""

import time

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from guided.engine import Model
from guided.server.access import Access
from guided.server.chat import ChatCall
from guided.server.completions import TextCall
from guided.server.errors import ApiError
from guided.server.exchange import Endpoint
from guided.server.metrics import Metrics
from guided.server.runner import Runner
from guided.server.settings import Settings


def create_app(model: Model, settings: Settings | None = None) -> Starlette:
    """An ASGI app, whose lifespan must be run. The model stays the caller's to close."""
    settings = settings or Settings()
    metrics = Metrics(model)
    runner = Runner(model, settings, metrics)
    card = {
        "id": model.name,
        "object": "model",
        "created": int(time.time()),
        "owned_by": "guided",
        "max_model_len": model.context,
    }

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def report(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    async def list_models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": [card]})

    async def show_model(request: Request) -> Response:
        if request.path_params["name"] == model.name:
            return JSONResponse(card)
        return ApiError(f"the only model here is {model.name}", "model", "model_not_found", 404).response()

    routes = [
        *(
            Route(path, Endpoint(kind, model, settings, runner, metrics), methods=["POST"])
            for path, kind in (("/v1/chat/completions", ChatCall), ("/v1/completions", TextCall))
        ),
        Route("/v1/models", list_models),
        Route("/v1/models/{name:path}", show_model),
        Route("/health", health),
        Route("/metrics", report),
    ]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.allow_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
        allow_private_network=True,
    )
    return Starlette(
        routes=routes,
        middleware=[*([cors] if settings.allow_origins else []), Middleware(Access, settings)],
        exception_handlers={HTTPException: _no_such_route},
        lifespan=runner.lifespan,
    )


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{error.detail}: {request.method} {request.scope['path']}"
    response = ApiError(message, status=error.status_code).response()
    response.headers.update(error.headers or {})
    return response
