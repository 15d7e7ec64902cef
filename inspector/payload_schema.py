"""The JSON Schema of the MQTT payloads: python -m inspector.payload_schema"""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from inspector.control.commands import COMMANDS, Reply
from inspector.messages import (
    Alert,
    CameraMessage,
    CameraStatus,
    DefectEnd,
    Gap,
    ReelSummary,
    Result,
    topic_of,
)

_STATION_STATUS = {"description": "Plain text, not JSON.", "enum": ["online", "stopped", "offline"]}


def _models_by_topic() -> dict[str, tuple[type[BaseModel], JsonSchemaMode]]:
    models: dict[str, tuple[type[BaseModel], JsonSchemaMode]] = {}
    for message in Result, Alert, DefectEnd, Gap, CameraStatus, ReelSummary:
        camera = ["+"] if issubclass(message, CameraMessage) else []
        models[topic_of("+", *camera, message.last_level)] = message, "serialization"
    models[topic_of("+", "command", "+", "reply")] = Reply, "serialization"
    for name, command in COMMANDS.items():
        models[topic_of("+", "command", name)] = command, "validation"
    return models


class _AsPublished(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        # The daemon writes every field, also one that has a default.
        return self.mode == "serialization" or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def payload_schema() -> dict[str, Any]:
    models = _models_by_topic()
    references, schema = models_json_schema(list(models.values()), schema_generator=_AsPublished)
    topics = {topic: references[model] for topic, model in models.items()}
    return {
        "$schema": _AsPublished.schema_dialect,
        "title": "The MQTT payloads of inspector",
        "description": "Any JSON payload. `x-topics` gives the definition for each topic filter.",
        "anyOf": list(topics.values()),
        "x-topics": {topic_of("+", "status"): _STATION_STATUS} | topics,
    } | schema


if __name__ == "__main__":
    print(json.dumps(payload_schema(), indent=2))
