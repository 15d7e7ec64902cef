"""The HTTP server: `/metrics` and `/healthz`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.aiohttp import make_aiohttp_handler
from pydantic import BaseModel
from yarl import URL

from inspector.config import HttpSettings
from inspector.errors import SettingsError


class HealthReport(BaseModel):
    healthy: bool
    """Whether the daemon itself works. A restart would not mend a camera or the broker."""
    problems: list[str]
    """Why it does not."""
    cameras_up: dict[str, bool]
    mqtt_connected: bool
    outbox_pending: int


@asynccontextmanager
async def serve(
    settings: HttpSettings, registry: CollectorRegistry, health: Callable[[], HealthReport]
) -> AsyncIterator[URL]:
    """Listen, and give the address."""

    async def healthz(_: web.Request) -> web.Response:
        report = health()
        return web.json_response(report.model_dump(), status=200 if report.healthy else 503)

    app = web.Application()
    app.router.add_get("/metrics", make_aiohttp_handler(registry))
    app.router.add_get("/healthz", healthz)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SettingsError(
                f"http: cannot listen on {settings.host} port {settings.port}: {error.strerror}"
            ) from None
        yield URL.build(scheme="http", host=settings.host, port=runner.addresses[0][1])
    finally:
        await runner.cleanup()
