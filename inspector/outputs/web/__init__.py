"""What the daemon serves over HTTP: `/metrics`, `/healthz` and the operator's page."""

from inspector.outputs.web.health import HealthReport
from inspector.outputs.web.monitor import Monitor
from inspector.outputs.web.server import serve

__all__ = ["HealthReport", "Monitor", "serve"]
