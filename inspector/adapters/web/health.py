"""The daemon's health, for programs and in plain words."""

from pydantic import BaseModel


class HealthReport(BaseModel):
    healthy: bool
    """Whether the daemon itself works. A restart would not mend a camera or the broker."""
    problems: list[str]
    """Why it does not."""
    cameras_up: dict[str, bool]
    mqtt_connected: bool
    outbox_pending: int
    outbox_oldest_s: float = 0.0
    warnings: list[str] = []
    """What needs a person, though inspection goes on."""


def troubles(report: HealthReport) -> list[str]:
    """What an operator should know, apart from the cameras."""
    found = [f"The inspector has a fault: {problem}." for problem in report.problems]
    found += [f"{each[0].upper()}{each[1:]}." for each in report.warnings]
    if not report.mqtt_connected:
        found.append(
            "Alerts are not reaching the plant: no connection to the MQTT broker."
            f" Messages kept for later: {report.outbox_pending}."
        )
    return found
