"""What the daemon serves over HTTP: `/metrics`, `/healthz` and the operator's page."""

from inspector.adapters.web.health import HealthReport
from inspector.adapters.web.monitor import Monitor
from inspector.adapters.web.server import serve

__all__ = ["HealthReport", "Monitor", "serve"]
