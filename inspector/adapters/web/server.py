"""Listening, and the rules that hold for every route."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client import CollectorRegistry
from prometheus_client.aiohttp import make_aiohttp_handler
from yarl import URL

from inspector.adapters.web.access import admit
from inspector.adapters.web.health import HealthReport
from inspector.adapters.web.monitor import Monitor
from inspector.adapters.web.page import OperatorPage
from inspector.config import Settings
from inspector.system.errors import SettingsError

OPEN_PATHS = "/metrics", "/healthz"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        " img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

log = logging.getLogger(__name__)
# aiohttp quotes the faulty line of a malformed request, which may hold the token.
log.addFilter(lambda entry: not isinstance((entry.exc_info or [0, 0])[1], HttpProcessingError))


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


@asynccontextmanager
async def serve(
    settings: Settings,
    registry: CollectorRegistry,
    health: Callable[[], HealthReport],
    monitor: Monitor,
) -> AsyncIterator[URL]:
    """Listen, and give the address."""
    http = settings.http
    token = http.read_token()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.rel_url.raw_path not in OPEN_PATHS:
            admit(request, token)
        return await handler(request)

    async def healthz(_: web.Request) -> web.Response:
        report = health()
        return web.json_response(report.model_dump(), status=200 if report.healthy else 503)

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/metrics", make_aiohttp_handler(registry))
    app.router.add_get("/healthz", healthz)
    app.add_routes(OperatorPage(settings, monitor, health).routes())
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, http.host, http.port).start()
        except OSError as error:
            raise SettingsError(
                f"http: cannot listen on {http.host} port {http.port}: {error.strerror}"
            ) from None
        yield URL.build(scheme="http", host=http.host, port=runner.addresses[0][1])
    finally:
        await runner.cleanup()
