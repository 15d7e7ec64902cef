"""The `[line]` table, and those of its keys that may also stand under a camera."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from inspector.config.fields import Table
from inspector.detection.result import DiameterLimits

Direction = Literal["left", "right", "up", "down"]


class Mounting(Table):
    """How a camera looks at the line. A camera's own keys win over those of `[line]`."""

    mm_per_px: float | None = Field(None, gt=0, le=1e6)
    direction: Direction | None = Field(None, description="Where the product moves. Default: left.")
    offset_mm: float | None = Field(None, ge=-1e9, le=1e9, description="Downstream is positive.")
    min_diameter_mm: float | None = Field(None, gt=0)
    max_diameter_mm: float | None = Field(None, gt=0)

    @property
    def diameter_limits(self) -> DiameterLimits:
        if not self.mm_per_px:
            return DiameterLimits()
        least, most = self.min_diameter_mm or 0, self.max_diameter_mm or math.inf
        return DiameterLimits(least / self.mm_per_px, most / self.mm_per_px)

    def check_diameter(self, name: str) -> None:
        least, most = self.min_diameter_mm, self.max_diameter_mm
        if (least or most) and not self.mm_per_px:
            raise ValueError(f"a limit on the diameter needs mm_per_px, for {name}")
        if least and most and least >= most:
            raise ValueError(f"min_diameter_mm should be below max_diameter_mm for {name}")


class LineSettings(Mounting):
    advance_mm: float | None = Field(None, gt=0, le=1e9, description="Travel per frame.")
    speed_m_min: float | None = Field(None, gt=0, le=1e6, description="A fixed speed.")
    speed_topic: str | None = Field(None, description="Where a PLC publishes the speed.")
    counter_topic: str | None = Field(None, description="Where a PLC publishes the length.")
    value_key: str = Field("value", description="The number's key, if the payload is an object.")
    time_key: str | None = Field(None, description="The key of its time, in epoch seconds.")
    scale: float = Field(1.0, gt=0, le=1e9, description="Turns a reading into m, or m/min.")
    counter_wrap: float | None = Field(None, gt=0, description="The reading at which it is 0.")
    max_speed_m_min: float = Field(3000.0, gt=0, description="More is a reset or a bad reading.")
    stale_s: float = Field(3.0, gt=0, le=3600, description="A reading holds this long.")
    tolerance_mm: float = Field(2.0, ge=0, le=1000, description="How far two sightings may differ.")
    repeat_m: float = Field(100.0, gt=0, description="Between the alerts of a stationary mark.")
    summary_wait_s: float = Field(10.0, gt=0, description="For a silent camera at a reel's end.")

    @field_validator("speed_topic", "counter_topic")
    @classmethod
    def _one_topic(cls, topic: str | None) -> str | None:
        if topic is not None and (not topic or not topic.isprintable() or set(topic) & set("+#")):
            raise ValueError("should be one topic, without + or #")
        return topic

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = self.advance_mm, self.speed_m_min, self.speed_topic, self.counter_topic
        if sum(source is not None for source in sources) != 1:
            raise ValueError("give one of advance_mm, speed_m_min, speed_topic and counter_topic")
        if self.counter_wrap and not self.counter_topic:
            raise ValueError("counter_wrap needs counter_topic")
        return self

    @property
    def topic(self) -> str | None:
        return self.speed_topic or self.counter_topic

    def mounting(self, camera: Mounting) -> Mounting:
        keys = Mounting.model_fields
        own = {key: getattr(camera, key) for key in keys if getattr(camera, key) is not None}
        return Mounting(**{key: getattr(self, key) for key in keys} | own)

    def check(self, name: str, camera: Mounting) -> None:
        mounting = self.mounting(camera)
        if mounting.mm_per_px is None:
            raise ValueError(f"mm_per_px is required, here or under cameras.{name}")
        mounting.check_diameter(name)
