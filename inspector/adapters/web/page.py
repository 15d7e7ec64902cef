"""The routes of the operator's page. All of them only read."""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from aiohttp import web

from inspector.adapters.web.health import HealthReport, troubles
from inspector.adapters.web.monitor import Monitor
from inspector.adapters.web.pictures import Pictures
from inspector.adapters.web.shared import Shared
from inspector.config import Settings
from inspector.render.html import render
from inspector.render.report import as_html
from inspector.render.report.charts import DefectMap
from inspector.store.reading import current_reel, find_alert, read_reel, recent_alerts
from inspector.system.errors import SettingsError

PICTURES_EVERY_S = 0.2
HISTORY_EVERY_S = 1.0
DEFECTS_SHOWN = 12
REPORTS_KEPT = 4
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class OperatorPage:
    def __init__(
        self, settings: Settings, monitor: Monitor, health: Callable[[], HealthReport]
    ) -> None:
        self._settings = settings
        self._state_dir = settings.state_dir
        self._monitor = monitor
        self._health = health
        self._pictures = Shared(Pictures(monitor).draw, PICTURES_EVERY_S)
        self._history = Shared(self._render_history, HISTORY_EVERY_S)
        self._report_of = lru_cache(REPORTS_KEPT)(self._shared_report)

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get("/live", self._live),
            web.get("/history", self._recent),
            web.get("/report", self._report),
            web.get("/defects/{id}", self._defect),
            web.static("/static", Path(__file__).with_name("static")),
        ]

    async def _index(self, _: web.Request) -> web.Response:
        return _html(render("operator.html", station=self._settings.station))

    async def _live(self, _: web.Request) -> web.Response:
        pictures = await self._pictures.get()
        problems, cameras = troubles(self._health()), []
        for name in self._monitor.cameras:
            banner, picture = self._monitor.banner(name), pictures.get(name)
            if banner.tone not in ("pass", "defect"):
                problems.append(f"Camera {name}: {banner.headline.lower()}.")
            cameras.append(
                banner._asdict()
                | {"name": name, "picture": picture and picture.address}
                | {"caption": picture.caption if picture else "No picture"}
            )
        return web.json_response({"cameras": cameras, "problems": problems})

    async def _recent(self, _: web.Request) -> web.Response:
        try:
            return _html(await self._history.get())
        except SettingsError:
            raise web.HTTPServiceUnavailable(text="The records cannot be read.") from None

    async def _report(self, request: web.Request) -> web.Response:
        try:
            response = _html(await self._report_of(request.query.get("reel", "")).get())
        except SettingsError as error:
            raise web.HTTPNotFound(text=str(error)) from None
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    async def _defect(self, request: web.Request) -> web.Response:
        try:
            jpeg = await asyncio.to_thread(self._overlay, request.match_info["id"])
        except (OSError, SettingsError):
            raise web.HTTPNotFound(text="This picture is not kept.") from None
        return web.Response(body=jpeg, content_type="image/jpeg")

    def _overlay(self, alert_id: str) -> bytes:
        alert = find_alert(self._state_dir, alert_id)
        if alert is None or alert.overlay is None:
            raise FileNotFoundError(alert_id)
        return (self._state_dir / alert.overlay).read_bytes()

    def _shared_report(self, reel: str) -> Shared[str]:
        return Shared(lambda: as_html(read_reel(self._state_dir, reel)), HISTORY_EVERY_S)

    def _render_history(self) -> str:
        has_line = self._settings.line is not None
        reel = current_reel(self._state_dir) if has_line else None
        record = read_reel(self._state_dir, reel) if reel else None
        return render(
            "operator_history.html",
            has_line=has_line,
            record=record,
            chart=record and DefectMap.of(record),
            defects=[
                (alert, b64encode(thumbnail or b"").decode())
                for alert, thumbnail in recent_alerts(self._state_dir, DEFECTS_SHOWN)
            ],
        )


def _html(text: str) -> web.Response:
    # A file's name need not be valid UTF-8.
    body = text.encode(errors="replace")
    return web.Response(body=body, content_type="text/html", charset="utf-8")
